"""Grounded tasks as fixed-shape arrays.

Axes: T tasks (primitive ones included), N of them named by sentences and listed first, K ways to
do a task, C conditions, E effects, L subtasks, W terms of a linear form, I instructions, F facts.
Padding is harmless: a padded term weighs 0, a padded condition holds, a padded way never applies.
"""

import dataclasses
import itertools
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


class Sizes(NamedTuple):
    """The least length of each axis. Domains padded to the same sizes share compiled code."""

    tasks: int = 1
    ways: int = 1
    conditions: int = 1
    subtasks: int = 1
    effects: int = 1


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


def compile_tables(
    tasks: list[GroundTask], own_facts: Sequence[float], limits: Limits, least: Sizes = Sizes()
) -> Domain:
    named = [task for task in tasks if task.sentences]
    if not named:
        raise InputError("no task has sentences, so there is nothing for a coach to choose")
    meaning: dict[str, int] = {}
    for index, task in enumerate(named):
        for sentence in task.sentences:
            if meaning.setdefault(sentence, index) != index:
                first = named[meaning[sentence]].name
                raise InputError(f"the sentence {sentence!r} names both {first} and {task.name}")
    rows = _Cells.of(tasks, least.tasks)
    ways = rows.spread([task.ways for task in tasks], least.ways)
    subtasks = ways.spread([way.subtasks for way in ways.items], least.subtasks)
    effects = rows.spread([task.effects for task in tasks], least.effects)
    advice = _Cells.of(named).spread([task.advice for task in named])
    return Domain(
        conditions=_conditions(ways, [way.conditions for way in ways.items], least.conditions),
        cost=_forms(ways, [way.cost for way in ways.items]),
        subtasks=_integers(subtasks, subtasks.items),
        action=_integers(rows, [task.action for task in tasks]),
        effect_fact=_integers(effects, [effect.fact for effect in effects.items]),
        effect_value=_forms(effects, [effect.value for effect in effects.items]),
        advice=_conditions(advice, [when for when, _ in advice.items]),
        advice_weight=jnp.asarray(advice.table(_floats([w for _, w in advice.items]), 0)),
        own_facts=jnp.asarray(_floats(own_facts)),
        sentence_task=jnp.asarray(np.array(list(meaning.values()), np.int32)),
        names=Names(
            tasks=tuple(task.name for task in tasks),
            ways=tuple(tuple(way.name for way in task.ways) for task in tasks),
            sentences=tuple(meaning),
            named=len(named),
        ),
        limits=limits,
    )


class _Cells(NamedTuple):
    """The places in a table that are not padding, and the item that each stands for."""

    shape: tuple[int, ...]
    places: tuple[np.ndarray, ...]  # one array for each axis
    items: list[Any]

    @staticmethod
    def of(items: list[Any], least: int = 1) -> "_Cells":
        return _Cells((), (), [None]).spread([items], least)

    def spread(self, lists: Sequence[Sequence[Any]], least: int = 1) -> "_Cells":
        """One more axis, along which each item gives way to its list."""
        lengths = np.fromiter(map(len, lists), int, len(lists))
        shape = (*self.shape, int(lengths.max(initial=least)))
        if np.prod(shape, dtype=float) > MAX_ENTRIES:
            raise InputError(f"a table of shape {shape} is over {MAX_ENTRIES:,} entries")
        last = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        places = (*(np.repeat(axis, lengths) for axis in self.places), last)
        return _Cells(shape, places, list(itertools.chain.from_iterable(lists)))

    def table(self, values: np.ndarray, padding: int) -> np.ndarray:
        table = np.full(self.shape, padding, values.dtype)
        table[self.places] = values
        return table


def _integers(cells: _Cells, values: list[int]) -> Array:
    return jnp.asarray(cells.table(np.array(values, np.int32), NONE))


def _floats(values: Sequence[float]) -> np.ndarray:
    numbers = np.array(values, float)
    if not (abs(numbers) < 1e30).all():
        raise InputError("a number is too large")
    return numbers.astype(np.float32)


def _forms(cells: _Cells, forms: list[Linear]) -> Forms:
    terms = cells.spread([form.terms for form in forms])
    fact = terms.table(np.array([index for index, _ in terms.items], np.int32), 0)
    weight = terms.table(_floats([factor for _, factor in terms.items]), 0)
    constant = cells.table(_floats([form.constant for form in forms]), 0)
    return Forms(
        *map(jnp.asarray, (constant, np.moveaxis(fact, -1, 0), np.moveaxis(weight, -1, 0)))
    )


def _conditions(owners: _Cells, lists: list[list[Condition]], least: int = 1) -> Conditions:
    cells = owners.spread(lists, least)
    signs = np.zeros(cells.shape, np.int32)
    signs[owners.places] = BELOW | EQUAL | ABOVE
    signs[cells.places] = [condition.signs for condition in cells.items]
    forms = _forms(cells, [condition.form for condition in cells.items])
    return Conditions(forms, jnp.asarray(signs))
