"""Every way to give variables values so that some literals hold, as joins of relations."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any

from jaxrts.errors import InputError
from jaxrts.htn.hddl.rules import Atom, Literal, Terms

MAX_ROWS = 1_000_000  # at one step of one join
MAX_WORK = 40_000_000  # rows that all the joins look at

Pattern = tuple[int, ...]  # for each argument, -1 if it is known, or else which new variable it is
Index = dict[Terms, list[Terms]]  # from the known arguments to the values of the new variables


class Table:
    """Rows of objects. A column is named by a variable, or by the one object that it holds."""

    def __init__(self, columns: Sequence[str], rows: list[Terms]) -> None:
        self.columns, self.rows = {name: index for index, name in enumerate(columns)}, rows

    def select(self, terms: Terms) -> Iterable[Terms]:
        """`terms` as each row fills them in."""
        if all(term in self.columns for term in terms):
            return map(_getter([self.columns[term] for term in terms]), self.rows)
        get = _getter([self.columns.get(term, i - len(terms)) for i, term in enumerate(terms)])
        return (get(row + terms) for row in self.rows)


class Relations:
    def __init__(self, atoms: dict[str, list[Terms]]) -> None:
        self.atoms: dict[str, dict[Terms, None]] = defaultdict(dict)
        self.indexes: dict[str, dict[Pattern, Index]] = defaultdict(dict)
        self.work = 0
        for name, rows in atoms.items():
            self.add(name, rows)

    def add(self, name: str, rows: Iterable[Terms]) -> list[Terms]:
        """Gives those of `rows` that are new."""
        known = self.atoms[name]
        new = [row for row in dict.fromkeys(rows) if row not in known]
        known.update(dict.fromkeys(new))
        for pattern, index in self.indexes[name].items():
            _enter(index, pattern, new)
        return new

    def join(self, start: Atom | Literal, rows: list[Terms], literals: list[Literal]) -> Table:
        """Matches `start` with each of `rows`, and extends them to the variables of `literals`."""
        for place, term in enumerate(start.terms):
            if term[0] != "?":
                rows = [row for row in rows if row[place] == term]
            elif (first := start.terms.index(term)) != place:
                rows = [row for row in rows if row[place] == row[first]]
        columns = list(start.terms)
        while True:
            table, waiting = Table(columns, rows), []
            for literal in literals:
                if new := _unknown(literal, table):
                    waiting.append((literal, new))
                elif table.rows:
                    self._count(len(table.rows))
                    found = map(self.atoms[literal.name].__contains__, table.select(literal.terms))
                    keep = map(literal.positive.__eq__, found)
                    table.rows = list(itertools.compress(table.rows, keep))
            if not waiting or not table.rows:
                return table
            positive = (pair for pair in waiting if pair[0].positive)
            best, new = min(positive, key=lambda pair: self._fan_out(*pair))
            index, known = self._index(best, new), tuple(t for t in best.terms if t not in new)
            matches = [index.get(key, ()) for key in table.select(known)]
            self._count(sum(map(len, matches)))
            rows = [
                r + more for r, match in zip(table.rows, matches, strict=True) for more in match
            ]
            columns, literals = columns + new, [x for x, _ in waiting if x is not best]

    def _fan_out(self, literal: Literal, new: list[str]) -> float:
        return len(self.atoms[literal.name]) / max(1, len(self._index(literal, new)))

    def _index(self, literal: Literal, new: list[str]) -> Index:
        pattern = tuple(new.index(term) if term in new else -1 for term in literal.terms)
        indexes = self.indexes[literal.name]
        if pattern not in indexes:
            indexes[pattern] = {}
            _enter(indexes[pattern], pattern, self.atoms[literal.name])
        return indexes[pattern]

    def _count(self, rows: int) -> None:
        self.work += rows
        if rows > MAX_ROWS:
            raise InputError(f"it has more than the limit of {MAX_ROWS:,} bindings")
        if self.work > MAX_WORK:
            raise InputError(f"grounding tries more than the limit of {MAX_WORK:,} bindings")


def _unknown(literal: Literal, table: Table) -> list[str]:
    return [t for t in dict.fromkeys(literal.terms) if t[0] == "?" and t not in table.columns]


def _enter(index: Index, pattern: Pattern, rows: Iterable[Terms]) -> None:
    key = _getter([place for place, which in enumerate(pattern) if which < 0])
    values = _getter([pattern.index(which) for which in range(max(pattern) + 1)])
    same = [(place, pattern.index(which)) for place, which in enumerate(pattern) if which >= 0]
    same = [(place, first) for place, first in same if place != first]
    for row in rows:
        if not same or all(row[place] == row[first] for place, first in same):
            index.setdefault(key(row), []).append(values(row))


def _getter(places: list[int]) -> Callable[[Terms], Any]:
    """As `itemgetter`, but it always gives a tuple."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1 or None) if places else slice(0))
