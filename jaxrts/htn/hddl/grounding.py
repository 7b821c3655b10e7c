"""Fills in the rules' variables: from the first task down, and only with atoms that can come true.

A ground literal is a number: twice its fact's, plus one if it is negative.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from jaxrts.errors import InputError
from jaxrts.htn.grounding import place
from jaxrts.htn.hddl.joins import Relations, Table
from jaxrts.htn.hddl.rules import ROOT, Atom, Kind, Lifted, Literal, Rule, Terms, implied, variables

MAX_INSTANCES = 500_000  # of methods and actions, before pruning


class Instance(NamedTuple):
    """A rule with its variables filled in."""

    literals: tuple[int, ...]
    subtasks: tuple[int, ...]
    effects: tuple[int, ...]
    cost: Fraction | int
    rule: Rule
    columns: dict[str, int]  # where each variable's value is in `row`
    row: Terms


class Ground(NamedTuple):
    tasks: list[list[Instance]]  # the ways to do each. The first task is the problem itself
    initial: list[bool]  # for each fact


def ground(lifted: Lifted) -> Ground:
    filters = implied(lifted.rules, lifted.changing)
    rules: dict[str, list[tuple[Rule, list[Literal]]]] = defaultdict(list)
    for rule, literals in zip(lifted.rules, filters, strict=True):
        rules[rule.task.name].append((rule, literals))
    relations = reachable_atoms(lifted)
    task_numbers, fact_numbers = _Numbers(), _Numbers()
    task_numbers.of(ROOT.name, [()])
    tasks: dict[int, list[Instance]] = defaultdict(list)
    count = 0
    while task_numbers.fresh:
        name = next(iter(task_numbers.fresh))
        arguments = task_numbers.fresh.pop(name)
        for rule, literals in rules[name]:
            with place(_label(rule)):
                table = relations.join(rule.task, arguments, literals)
                count += len(table.rows)
                if count > MAX_INSTANCES:
                    raise InputError(
                        f"the problem grounds to more than the limit of {MAX_INSTANCES:,} methods"
                        " and actions"
                    )
                if table.rows:
                    owners = task_numbers.of(name, table.select(rule.task.terms))
                    ways = _instances(lifted, rule, table, task_numbers, fact_numbers)
                    for owner, way in zip(owners, ways, strict=True):
                        tasks[owner].append(way)
    initial = [False] * fact_numbers.count
    for name, numbers in fact_numbers.known.items():
        for terms in lifted.atoms.get(name, ()):
            if terms in numbers:
                initial[numbers[terms]] = True
    return Ground([tasks[number] for number in range(task_numbers.count)], initial)


def reachable_atoms(lifted: Lifted) -> Relations:
    """At least every atom that can ever hold, as if nothing were deleted and no task had a say."""
    relations = Relations(lifted.atoms)
    causes = [
        (rule, effect, _bearing_on(effect, rule, lifted.changing))
        for rule in lifted.rules
        for effect in rule.effects
        if effect.positive
    ]
    fresh: dict[str, list[Terms]] = {ROOT.name: [()]}  # stands for the first, whole pass
    while fresh:
        latest, fresh = fresh, defaultdict(list)
        for rule, effect, literals in causes:
            for start in Literal(*ROOT), *literals:
                if start.name in latest:
                    with place(_label(rule)):
                        table = relations.join(start, latest[start.name], literals)
                    if new := relations.add(effect.name, table.select(effect.terms)):
                        fresh[effect.name] += new
    return relations


class _Numbers:
    """Numbers atoms as they are met."""

    def __init__(self) -> None:
        self.known: dict[str, dict[Terms, int]] = defaultdict(dict)
        self.fresh: dict[str, list[Terms]] = {}  # for a caller that works through them
        self.count = 0

    def of(self, name: str, rows: Iterable[Terms]) -> list[int]:
        known, rows = self.known[name], list(rows)
        if new := [row for row in dict.fromkeys(rows) if row not in known]:
            known.update(zip(new, itertools.count(self.count)))
            self.count += len(new)
            self.fresh.setdefault(name, []).extend(new)
        return list(map(known.__getitem__, rows))


def _label(rule: Rule) -> str:
    if rule.kind == Kind.TEST or rule.name == ROOT.name:
        return "a condition" if rule.kind == Kind.TEST else "the problem's :htn"
    return f"{'action' if rule.kind == Kind.ACTION else 'method'} {rule.name}"


def _bearing_on(effect: Literal, rule: Rule, changing: frozenset[str]) -> list[Literal]:
    """The conditions next to an effect. The others would multiply the work and rule little out."""
    usable = [x for x in rule.literals if x.positive or x.name not in changing]
    near = [x for x in usable if x.positive and {*variables([effect])}.intersection(x.terms)]
    names = {*variables(near)}
    return [x for x in usable if names.issuperset(variables([x]))]


def _instances(
    lifted: Lifted, rule: Rule, table: Table, tasks: _Numbers, facts: _Numbers
) -> Iterable[Instance]:
    def by_row(columns: list[list[int]]) -> Iterable[tuple[int, ...]]:
        return zip(*columns, strict=True) if columns else itertools.repeat((), len(table.rows))

    def numbered(literals: Iterable[Literal]) -> Iterable[tuple[int, ...]]:
        return by_row(
            [
                [2 * fact + (not x.positive) for fact in facts.of(x.name, table.select(x.terms))]
                for x in literals
            ]
        )

    costs = [sum(term for term in rule.cost if isinstance(term, Fraction))] * len(table.rows)
    for term in rule.cost:
        if isinstance(term, Atom):
            values = (lifted.numbers[Atom(term.name, row)] for row in table.select(term.terms))
            costs = [cost + value for cost, value in zip(costs, values, strict=True)]
    if rule.cost and min(costs) < 0:
        raise InputError("negative costs are not supported")
    # An action that both adds and deletes a fact leaves it true.
    effects = (
        tuple(dict.fromkeys(x for x in row if x % 2 == 0 or x - 1 not in row)) if row else row
        for row in numbered(rule.effects)
    )
    return map(
        Instance,
        numbered(x for x in rule.literals if x.name in lifted.changing),
        by_row([tasks.of(name, table.select(terms)) for name, terms in rule.subtasks]),
        effects,
        costs,
        itertools.repeat(rule),
        itertools.repeat(table.columns),
        table.rows,
    )
