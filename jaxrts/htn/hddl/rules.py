"""Actions and methods in one plain form, and two rewritings that keep their grounding small.

A term is an object's name, or a variable, which starts with "?". Types and equality are relations
like any other, so every variable is in at least one literal. Dicts stand in for sets wherever the
order could reach the plan, so that a run is repeatable.
"""

import enum
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

Terms = tuple[str, ...]


class Atom(NamedTuple):
    name: str
    terms: Terms = ()


class Literal(NamedTuple):
    name: str
    terms: Terms
    positive: bool = True


class Kind(enum.Enum):
    ACTION = enum.auto()
    METHOD = enum.auto()
    PART = enum.auto()  # of a method, split off with the variables that only it needs
    TEST = enum.auto()  # one way for a formula to hold; it changes nothing


class Rule(NamedTuple):
    """One way to do a task."""

    kind: Kind
    name: str
    task: Atom
    literals: tuple[Literal, ...]  # its precondition
    subtasks: tuple[Atom, ...]  # the tests of the rest of the precondition come first
    effects: tuple[Literal, ...] = ()
    cost: tuple[Fraction | Atom, ...] = ()  # a sum


class Lifted(NamedTuple):
    rules: list[Rule]
    atoms: dict[str, list[Terms]]  # what holds at first, for each relation
    numbers: dict[Atom, Fraction]
    changing: frozenset[str]  # the relations that an effect names


ROOT, GOAL = Atom("the problem"), Atom("the goal")  # no name in a file has a space


def variables(*groups: Iterable[Atom | Literal]) -> Terms:
    terms = (term for group in groups for item in group for term in item.terms)
    return tuple(dict.fromkeys(term for term in terms if term[0] == "?"))


def implied(rules: list[Rule], changing: frozenset[str]) -> list[list[Literal]]:
    """For each rule, its literals and those that its subtasks will need however they are done.

    A literal that can change is only sure to be needed at some time, so only positive ones count.
    """
    needed: dict[str, list[Literal]] = defaultdict(list)  # terms ?0, ?1... are the task's arguments
    while True:
        found = [_with_subtasks(rule, needed, changing) for rule in rules]
        common: dict[str, list[Literal]] = {}
        for rule, literals in zip(rules, found, strict=True):
            places = {term: f"?{index}" for index, term in enumerate(rule.task.terms)}
            own = {
                _renamed(x, places): None for x in literals if places.keys() >= {*variables([x])}
            }
            common[rule.task.name] = [x for x in common.get(rule.task.name, own) if x in own]
        if all(len(literals) == len(needed[name]) for name, literals in common.items()):
            return found
        needed.update(common)


def split(lifted: Lifted) -> Lifted:
    """Moves variables into parts, so that independent choices add up instead of multiplying.

    The search then also makes each choice as late as it can.
    """
    rules: list[Rule] = []
    for rule, literals in zip(lifted.rules, implied(lifted.rules, lifted.changing), strict=True):
        links = [*rule.literals, *(x for x in literals if x.name not in lifted.changing)]
        groups = _groups(rule, links)
        while groups:
            spans = [_span(rule, group, lifted.changing) for group in groups]
            span = min(spans, key=lambda span: (len(span), span.start))
            moved = set().union(*(g for g, s in zip(groups, spans, strict=True) if s == span))
            groups = [group for group in groups if not group & moved]
            inside = tuple(x for x in rule.literals if moved.intersection(x.terms))
            subtasks = rule.subtasks[span.start : span.stop]
            shared = tuple(name for name in variables(inside, subtasks) if name not in moved)
            if len(span) == len(rule.subtasks) and {*shared} >= {*rule.task.terms} and not groups:
                break
            part = Atom(f"part {len(rules)}", shared)
            rules.append(Rule(Kind.PART, rule.name, part, inside, subtasks))
            rule = rule._replace(
                literals=tuple(x for x in rule.literals if not moved.intersection(x.terms)),
                subtasks=(*rule.subtasks[: span.start], part, *rule.subtasks[span.stop :]),
            )
        rules.append(rule)
    return lifted._replace(rules=rules)


def _renamed(literal: Literal, names: dict[str, str]) -> Literal:
    return literal._replace(terms=tuple(names.get(term, term) for term in literal.terms))


def _with_subtasks(
    rule: Rule, needed: dict[str, list[Literal]], changing: frozenset[str]
) -> list[Literal]:
    literals = [x for x in rule.literals if x.positive or x.name not in changing]
    for subtask in rule.subtasks:
        arguments = {f"?{index}": term for index, term in enumerate(subtask.terms)}
        inherited = (_renamed(literal, arguments) for literal in needed[subtask.name])
        literals += [literal for literal in inherited if variables([literal])]
    return list(dict.fromkeys(literals))


def _groups(rule: Rule, links: list[Literal]) -> list[set[str]]:
    """The variables that the task leaves free, with those that share a literal together."""
    groups: list[set[str]] = []
    for link in links:
        if free := {*variables([link])}.difference(rule.task.terms):
            joined = free.union(*(group for group in groups if group & free))
            groups = [*(group for group in groups if not group & free), joined]
    return groups


def _span(rule: Rule, group: set[str], changing: frozenset[str]) -> range:
    """The subtasks that must move with `group`. What can change is tested before the first."""
    uses = [i for i, subtask in enumerate(rule.subtasks) if group.intersection(subtask.terms)]
    if not uses:
        return range(0)
    tested = any(x.name in changing and group.intersection(x.terms) for x in rule.literals)
    return range(0 if tested else uses[0], uses[-1] + 1)
