"""Grounded tasks as fixed-shape arrays.

Axes: T tasks (primitive ones included), N of them named by sentences and listed first, K ways to
do a task, C conditions, E effects, L subtasks, W terms of a linear form, I instructions, F facts.
Padding is harmless: a padded term weighs 0, a padded condition holds, a padded way never applies.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrts.arrays import NONE, static
from jaxrts.errors import InputError
from jaxrts.htn.expressions import ABOVE, BELOW, EQUAL, Condition, Linear
from jaxrts.htn.grounding import GroundTask
from jaxrts.htn.schema import Limits

MAX_ENTRIES = 50_000_000  # in one table
_ALWAYS, _NEVER = Condition(Linear(0.0), BELOW | EQUAL | ABOVE), Condition(Linear(0.0), 0)


class Forms(NamedTuple):
    """Linear forms over the facts."""

    constant: Array  # [...] float32
    fact: Array  # [W, ...] int32
    weight: Array  # [W, ...] float32


class Conditions(NamedTuple):
    """Conjunctions, along the last axis."""

    forms: Forms
    signs: Array  # [..., C] masks of BELOW, EQUAL and ABOVE


class Names(NamedTuple):
    tasks: tuple[str, ...]
    ways: tuple[tuple[str, ...], ...]
    sentences: tuple[str, ...]
    named: int  # N


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Domain:
    """A compiled domain. Its numbers are traced, so changing them compiles nothing."""

    conditions: Conditions  # [T, K, C]
    cost: Forms  # [T, K]
    subtasks: Array  # [T, K, L], NONE as padding
    action: Array  # [T] the environment's action, NONE for a compound task
    effect_fact: Array  # [T, E], NONE as padding
    effect_value: Forms  # [T, E]
    advice: Conditions  # [N, A, C]
    advice_weight: Array  # [N, A] float32
    own_facts: Array  # float32, the starting values of the facts that the domain adds
    sentence_task: Array  # [I]
    names: Names = static()
    limits: Limits = static()

    def counts(self) -> dict[str, int]:
        """Of the grounded compound tasks, their methods, the operators and the sentences."""
        compound = np.flatnonzero(np.asarray(self.action) == NONE)
        return {
            "tasks": len(compound),
            "methods": sum(len(self.names.ways[task]) for task in compound),
            "operators": len(self.action) - len(compound),
            "instructions": len(self.names.sentences),
        }


def compile_tables(tasks: list[GroundTask], own_facts: Sequence[float], limits: Limits) -> Domain:
    named = [task for task in tasks if task.sentences]
    if not named:
        raise InputError("no task has sentences, so there is nothing for a coach to choose")
    meaning: dict[str, int] = {}
    for index, task in enumerate(named):
        for sentence in task.sentences:
            if meaning.setdefault(sentence, index) != index:
                first = named[meaning[sentence]].name
                raise InputError(f"the sentence {sentence!r} names both {first} and {task.name}")
    return Domain(
        conditions=_conditions([[way.conditions for way in task.ways] for task in tasks]),
        cost=_forms(_padded([[way.cost for way in task.ways] for task in tasks], 2, Linear(0.0))),
        subtasks=_integers([[way.subtasks for way in task.ways] for task in tasks], 3),
        action=_integers([task.action for task in tasks], 1),
        effect_fact=_integers([[effect.fact for effect in task.effects] for task in tasks], 2),
        effect_value=_forms(
            _padded([[effect.value for effect in task.effects] for task in tasks], 2, Linear(0.0))
        ),
        advice=_conditions([[when for when, _ in task.advice] for task in named]),
        advice_weight=_floats(_padded([[w for _, w in task.advice] for task in named], 2, 0.0)),
        own_facts=_floats(np.array(own_facts)),
        sentence_task=_integers(list(meaning.values()), 1),
        names=Names(
            tasks=tuple(task.name for task in tasks),
            ways=tuple(tuple(way.name for way in task.ways) for task in tasks),
            sentences=tuple(meaning),
            named=len(named),
        ),
        limits=limits,
    )


def _padded(nested: list, depth: int, padding: Any) -> np.ndarray:
    """Ragged lists, `depth` deep, as an array of objects."""
    entries: list[tuple[tuple[int, ...], Any]] = [((), nested)]
    shape = []
    for _ in range(depth):
        shape.append(max([1, *(len(items) for _, items in entries)]))
        entries = [((*path, i), item) for path, items in entries for i, item in enumerate(items)]
    _check_size(shape)
    table = np.empty(shape, object)
    table.fill(padding)
    for path, item in entries:
        table[path] = item
    return table


def _check_size(shape: Sequence[int]) -> None:
    if np.prod(shape, dtype=float) > MAX_ENTRIES:
        raise InputError(f"a table of shape {tuple(shape)} is over {MAX_ENTRIES:,} entries")


def _integers(nested: list, depth: int) -> Array:
    return jnp.asarray(_padded(nested, depth, NONE).astype(np.int32))


def _floats(table: np.ndarray) -> Array:
    if not (abs(table.astype(float)) < 1e30).all():
        raise InputError("a number is too large")
    return jnp.asarray(table.astype(np.float32))


def _forms(table: np.ndarray) -> Forms:
    shape = (max(1, *(len(form.terms) for form in table.flat)), *table.shape)
    _check_size(shape)
    constant, fact, weight = np.zeros(table.shape), np.zeros(shape, np.int32), np.zeros(shape)
    for path, form in np.ndenumerate(table):
        constant[path] = form.constant
        for term, (index, factor) in enumerate(form.terms):
            fact[term][path], weight[term][path] = index, factor
    return Forms(_floats(constant), jnp.asarray(fact), _floats(weight))


def _conditions(nested: list[list[list[Condition]]]) -> Conditions:
    table = _padded(nested, 3, _ALWAYS)
    for task, ways in enumerate(nested):
        table[task, len(ways) :].fill(_NEVER)
    parts = np.frompyfunc(tuple, 1, 2)(table)
    return Conditions(_forms(parts[0]), jnp.asarray(parts[1].astype(np.int32)))
