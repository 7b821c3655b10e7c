"""Instructions that a user types: which sentence is meant, and planning under it."""

import dataclasses
import unicodedata
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrts.arrays import NONE
from jaxrts.errors import InputError
from jaxrts.htn import Domain
from jaxrts.search import Environment, Guide, Plan
from jaxrts.search.planner import task_logits
from jaxrts.train.players import Planner

MAX_LENGTH = 500  # characters
SUGGESTIONS = 4


class UnknownInstruction(InputError):
    def __init__(self, text: str, suggestions: list[str]) -> None:
        nearest = ", ".join(map(repr, suggestions))
        super().__init__(f"{text!r} names no task; the nearest instructions are {nearest}")
        self.suggestions = suggestions


def find_sentence(domain: Domain, text: str) -> int:
    """The sentence that `text` is, but for case, punctuation and spacing. A task's name will do.

    Anything else raises `UnknownInstruction`, with a sentence for each of the nearest tasks.
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"an instruction has at most {MAX_LENGTH} characters")
    names, task = domain.names, np.asarray(domain.sentence_task).tolist()
    if text.lower() in names.sentences:
        return names.sentences.index(text.lower())
    letters = "".join(_words(text))
    for wordings in names.sentences, [names.tasks[t] for t in task]:
        same = [i for i, wording in enumerate(wordings) if "".join(_words(wording)) == letters]
        if letters and len({task[i] for i in same}) == 1:
            return same[0]
    typed, nearest = _trigrams(text), dict[int, str]()
    likeness = [len(typed & t) / max(1, len(typed | t)) for t in map(_trigrams, names.sentences)]
    for index in np.argsort(np.negative(likeness), kind="stable"):
        nearest.setdefault(task[index], names.sentences[index])
    raise UnknownInstruction(text, list(nearest.values())[:SUGGESTIONS])


def _words(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split()


def _trigrams(text: str) -> set[str]:
    """They make the likeness of two sentences survive slips, and another order of the words."""
    return {f" {word} "[i : i + 3] for word in _words(text) for i in range(len(word))}


class Insisting(NamedTuple):
    """A guide that puts one sentence before all the others. With NONE it changes nothing."""

    guide: Guide
    sentence: Array

    def instructions(self, env: Environment, obs: Any) -> Array:
        logits = self.guide.instructions(env, obs)
        favoured = jnp.arange(len(logits)) == self.sentence
        return jnp.where(favoured, jax.nn.logsumexp(logits) + 1, logits)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.guide, name)


def plan_under(planner: Planner, obs: Any, key: Array, sentence: Array) -> Plan:
    """The planner's own plan if `sentence` is NONE; else one whose first candidate it names.

    That holds if its task can start. The same key gives the same guesses, so values can be compared
    between the two. Priors stay the coach's own.
    """
    noise: Any = planner.config.exploration * (sentence == NONE)
    domain, config = planner.domain, dataclasses.replace(planner.config, exploration=noise)
    plan = planner._replace(guide=Insisting(planner.guide, sentence), config=config).plan(obs, key)
    logits = planner.guide.instructions(planner.env, obs)
    prior = task_logits(domain.sentence_task, domain.names.named, logits)
    return plan._replace(prior=prior[plan.task])
