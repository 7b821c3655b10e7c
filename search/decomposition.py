"""The first search: over the choice of HTN methods, on the abstract state."""

import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import NONE
from jaxrts.htn import Domain, Status, decompose
from jaxrts.search.config import Policy
from jaxrts.search.paths import ILLEGAL, Found, Rollout, search_paths


def best_decomposition(
    domain: Domain,
    facts: Array,
    tasks: Array,
    key: Array,
    *,
    simulations: int = 8,
    policy: Policy = "gumbel",
) -> Found:
    """The cheapest decomposition found for each of `tasks` [B], as `best.outcome`."""
    methods = jnp.arange(domain.subtasks.shape[1])
    dead_end = domain.limits.steps * jnp.max(abs(domain.cost.constant))  # in the costs' own scale

    def play(task: Array, ranks: Array) -> Rollout:
        result = decompose(domain, facts, task, ranks)
        complete = result.status == Status.DONE.value
        logits = jnp.where(methods[None] < result.options[:, None], 0.0, ILLEGAL)
        return Rollout(
            -result.cost - ~complete * dead_end,
            complete,
            logits,
            jnp.sum(result.tasks != NONE),
            result,
        )

    return search_paths(
        play, tasks, key, depth=domain.limits.choices, simulations=simulations, policy=policy
    )
