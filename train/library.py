"""The instruction library: which of a domain's sentences are used, and how often."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrts.errors import InputError
from jaxrts.htn import Domain
from jaxrts.search.planner import task_logits


def wordings(domain: Domain) -> tuple[Array, Array]:
    """[N] each named task's first sentence, and how many it has. They lie side by side."""
    counts = jnp.bincount(domain.sentence_task, length=domain.names.named)
    return jnp.cumsum(counts) - counts, counts


def wording_rank(domain: Domain) -> Array:
    """[I] each sentence's place in its task's list. The earlier ones are the commoner."""
    return jnp.arange(len(domain.sentence_task)) - wordings(domain)[0][domain.sentence_task]


def usual_wording(domain: Domain) -> Array:
    """[I] each sentence's log-probability among those of its task, by Zipf's law."""
    task, logits = domain.sentence_task, -jnp.log(1 + wording_rank(domain))
    return logits - task_logits(task, domain.names.named, logits)[task] - jax.nn.logsumexp(logits)


def draw_wordings(domain: Domain, count: int, key: Array) -> Array:
    """[N, count] sentences of each named task, drawn evenly."""
    first, counts = wordings(domain)
    return first[:, None] + jax.random.randint(key, (len(first), count), 0, counts[:, None])


def with_library(domain: Domain, size: int | None) -> Domain:
    """The domain with only its `size` commonest sentences, shared evenly between the tasks."""
    names = domain.names
    if size is None:
        return domain
    if not names.named <= size <= len(names.sentences):
        raise InputError(
            f"library must be from {names.named}, a sentence for each task, to the"
            f" {len(names.sentences)} sentences of the domain, not {size}"
        )
    kept = np.sort(np.argsort(wording_rank(domain), stable=True)[:size])
    return dataclasses.replace(
        domain,
        sentence_task=domain.sentence_task[kept],
        names=names._replace(sentences=tuple(names.sentences[i] for i in kept)),
    )
