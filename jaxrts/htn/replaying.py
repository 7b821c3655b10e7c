"""Finished decompositions gone over again on the host, to see what held at each task."""

from typing import NamedTuple

import numpy as np

from jaxrts.arrays import NONE
from jaxrts.htn.expressions import ABOVE, BELOW, EQUAL
from jaxrts.htn.tables import Domain, Forms


class Visits(NamedTuple):
    """Axes: B decompositions, X tasks visited, K ways, F facts with the domain's own."""

    facts: np.ndarray  # [B, X, F] before each task
    applies: np.ndarray  # [B, X, K] bool, False for padding


def revisit(domain: Domain, facts: np.ndarray, tasks: np.ndarray) -> Visits:
    """From the environment's `facts` and `Decomposition.tasks`. `domain` holds NumPy arrays."""
    facts = np.hstack([facts, np.tile(domain.own_facts, (len(facts), 1))])
    before, applies = [], []
    for task in tasks.T:
        value = _value(domain.conditions.forms, task, facts)
        sign = np.select([value < 0, value > 0], [BELOW, ABOVE], EQUAL)
        holds = np.all(domain.conditions.signs[task] & sign != 0, -1)
        before.append(facts)
        applies.append(holds & (task != NONE)[:, None])
        changed, values = promised(domain, task, facts)
        facts, (row, effect) = facts.copy(), np.nonzero(changed != NONE)
        facts[row, changed[row, effect]] = values[row, effect]
    return Visits(np.stack(before, 1), np.stack(applies, 1))


def promised(domain: Domain, task: np.ndarray, facts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[B, E] the facts that each task's effects set, NONE as padding, and their new values."""
    changed = np.where((task != NONE)[:, None], domain.effect_fact[task], NONE)
    return changed, _value(domain.effect_value, task, facts)


def _value(forms: Forms, task: np.ndarray, facts: np.ndarray) -> np.ndarray:
    index = forms.fact[:, task]
    rows = np.arange(len(task)).reshape(1, -1, *[1] * (index.ndim - 2))
    return np.asarray(forms.constant[task] + np.sum(forms.weight[:, task] * facts[rows, index], 0))
