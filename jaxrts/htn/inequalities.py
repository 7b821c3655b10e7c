"""Whether linear conditions can hold together, by Fourier-Motzkin elimination.

A "no" is a proof. A "yes" may mean that the conditions were too many, or that only fractions fit.
The systems are tiny and there are thousands, so an LP solver's overhead would outweigh the work.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jaxrts.htn.expressions import ABOVE, BELOW, EQUAL, Condition, Linear

MAX_ROWS = 64  # any more are left out, which can only turn a "no" into a "yes"
Range = tuple[float, float]
ANY: Range = -math.inf, math.inf


class _Row(NamedTuple):
    """constant + the sum of weight x fact is above 0 or, unless strict, equal to it."""

    constant: float
    weights: dict[int, float]
    strict: bool


def possible(conditions: Sequence[Condition], ranges: Sequence[Range]) -> bool:
    """Whether some facts within their `ranges` meet every condition."""
    rows, unequal = [], []
    for form, signs in conditions[-MAX_ROWS:]:
        if signs == BELOW | ABOVE:
            unequal.append(form)
        else:
            sides = [side for side, other in ((1, BELOW), (-1, ABOVE)) if not signs & other]
            rows += [_row(form, side, not signs & EQUAL) for side in sides]
    for fact in dict.fromkeys(fact for form, _ in conditions[-MAX_ROWS:] for fact, _ in form.terms):
        for side, bound in zip((1, -1), ranges[fact], strict=True):
            rows += [_Row(-side * bound, {fact: side}, False)] * math.isfinite(bound)
    # A convex set that finitely many planes cover lies in one of them, so each != stands alone.
    return _solvable(rows) and all(
        any(_solvable([*rows, _row(form, side, True)]) for side in (1, -1)) for form in unequal
    )


def conflict(conditions: Sequence[Condition], ranges: Sequence[Range]) -> list[int]:
    """The positions of a few of some impossible conditions, none of which can be spared."""
    kept = list(range(len(conditions)))[-MAX_ROWS:]
    for position in list(kept):
        if not possible([conditions[i] for i in kept if i != position], ranges):
            kept.remove(position)
    return kept


def _row(form: Linear, side: int, strict: bool) -> _Row:
    return _Row(side * form.constant, {f: side * w for f, w in form.terms if w}, strict)


def _solvable(rows: list[_Row]) -> bool:
    while rows:
        if any(not w and (c < 0 or (strict and c == 0)) for c, w, strict in rows):
            return False
        rows = [row for row in rows if row.weights][: 2 * MAX_ROWS]
        if rows:
            rows = list(_eliminate(rows, next(iter(rows[0].weights))))
    return True


def _eliminate(rows: list[_Row], fact: int) -> Iterable[_Row]:
    yield from (row for row in rows if fact not in row.weights)
    lower, upper = ([row for row in rows if s * row.weights.get(fact, 0) > 0] for s in (1, -1))
    for a, b in itertools.islice(itertools.product(lower, upper), MAX_ROWS):
        x, y = a.weights[fact], -b.weights[fact]
        weights = {
            f: _add(a.weights.get(f, 0) / x, b.weights.get(f, 0) / y) for f in a.weights | b.weights
        }
        weights = {f: weight for f, weight in weights.items() if weight and f != fact}
        yield _Row(_add(a.constant / x, b.constant / y), weights, a.strict or b.strict)


def _add(a: float, b: float) -> float:
    """What cancels but for rounding is exactly 0."""
    return 0.0 if math.isclose(a, -b, rel_tol=1e-12) else a + b
