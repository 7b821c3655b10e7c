"""Ground tasks as the machine's tables, in a few fixed sizes so that problems share compiled code.

Whatever is too wide for a row spills into added tasks, which leave no trace in a plan.
"""

import dataclasses
import itertools
import math
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from unified_planning.model.htn import HierarchicalProblem

from jaxrts.arrays import NONE
from jaxrts.errors import InputError
from jaxrts.htn.expressions import ABOVE, EQUAL, Condition, Effect, Linear
from jaxrts.htn.grounding import GroundTask, Way
from jaxrts.htn.hddl.grounding import Ground, Instance, ground
from jaxrts.htn.hddl.lifting import lift
from jaxrts.htn.hddl.outlooks import (
    NOTHING,
    Option,
    Outlook,
    any_of,
    bits,
    in_turn,
    members,
    settle,
)
from jaxrts.htn.hddl.pruning import prune
from jaxrts.htn.hddl.rules import GOAL, Kind, split
from jaxrts.htn.schema import Limits
from jaxrts.htn.tables import Domain, Names, Sizes, compile_tables

ROW = Sizes(ways=8, conditions=8, subtasks=4, effects=8)
TASK_SIZES, FACT_SIZES = (8192, 32768, 131072, 524288), (256, 1024, 4096, 16384)
MAX_TASKS_BY_FACTS = 2_000_000_000  # outlooks take up to half a byte for each
MAX_COST = 10**15  # in units of the costs' common denominator


class Entry(NamedTuple):
    """A way in the tables."""

    literals: tuple[int, ...]
    option: Option
    effects: tuple[int, ...] = ()
    origin: Instance | None = None  # None if it was added to make things fit


class Packed(NamedTuple):
    """A problem, ready for search. Task 0 is the whole of it, with the test of its goal."""

    domain: Domain
    tasks: list[list[Entry]]  # as in `domain`, without padding
    outlooks: list[Outlook]
    facts: int  # F, with padding
    initial: int  # the literals that hold at first
    goal: int  # those that the goal needs
    unit: Fraction  # what a cost of 1 stands for in an outlook
    typical: float  # the cost in an outlook that is 1 in `domain`


def compile_problem(problem: HierarchicalProblem, limits: Limits) -> Packed | None:
    """None if pruning has shown that there is no plan. `limits` bound one run of the machine."""
    pruned = prune(ground(split(lift(problem))))
    return pack(pruned, limits) if pruned.tasks else None


def pack(ground: Ground, limits: Limits) -> Packed:
    facts = _size(len(ground.initial), FACT_SIZES, "facts that change")
    if len(ground.tasks) * len(ground.initial) > MAX_TASKS_BY_FACTS:
        raise InputError(
            f"the problem has {len(ground.tasks):,} ground tasks and {len(ground.initial):,} facts,"
            f" whose product is over the limit of {MAX_TASKS_BY_FACTS:,}"
        )
    costs = {way.cost for ways in ground.tasks for way in ways}
    unit = Fraction(1, math.lcm(*(cost.denominator for cost in costs)))
    whole = {cost: int(cost / unit) for cost in costs}
    if max(whole.values()) > MAX_COST:
        raise InputError("the costs need more than the limit of 15 digits")
    packer = _Packer([[_entry(way, whole[way.cost]) for way in ways] for ways in ground.tasks])
    goals = (n for n, ways in enumerate(ground.tasks) if ways[0].rule.task == GOAL)
    typical = max(1.0, sum(whole.values()) / max(1, len(whole) - 1))
    least = ROW._replace(tasks=_size(len(packer.tasks), TASK_SIZES, "tasks in its tables"))
    domain = compile_tables(_rows(packer.tasks, facts, typical), [], limits, least)
    initial = itertools.chain(ground.initial, itertools.repeat(False))
    return Packed(
        domain=dataclasses.replace(domain, names=Names((), (), (), 1)),  # names are static
        tasks=packer.tasks,
        outlooks=packer.outlooks,
        facts=facts,
        initial=bits(2 * fact + (not next(initial)) for fact in range(facts)),
        goal=sum(packer.outlooks[task].needs for task in goals),
        unit=unit,
        typical=typical,
    )


def _size(count: int, sizes: tuple[int, ...], what: str) -> int:
    if count > sizes[-1]:
        raise InputError(f"the problem has {count:,} {what}, over the limit of {sizes[-1]:,}")
    return next(size for size in sizes if size >= count)


def _entry(way: Instance, cost: int) -> Entry:
    counts = way.rule.kind in (Kind.ACTION, Kind.METHOD)
    own = Outlook(cost, int(counts), bits(way.literals), 0)
    return Entry(way.literals, Option(own, way.subtasks), way.effects, way)


class _Packer:
    def __init__(self, tasks: list[list[Entry]]) -> None:
        count = len(tasks)
        self.tasks = tasks
        for ways in tasks[:count]:
            if ways[0].effects:
                ways[0] = self._act(ways[0])
        self.outlooks = settle([[way.option for way in ways] for ways in tasks])
        for task in range(count):
            tasks[task] = self._fit(self._guarded(task))

    def _act(self, way: Entry) -> Entry:
        """The machine applies a task's effects before its subtasks, and an action's are tests."""
        own, subtasks = way.option
        if not subtasks and len(way.literals) <= ROW.conditions and len(way.effects) <= ROW.effects:
            return way._replace(option=Option(own._replace(makes=bits(way.effects)), ()))
        first = len(self.tasks)
        for start in range(0, len(way.effects), ROW.effects):
            effects = way.effects[start : start + ROW.effects]
            self.tasks.append([Entry((), Option(Outlook(0, 0, 0, bits(effects)), ()), effects)])
        option = Option(own, (*subtasks, *range(first, len(self.tasks))))
        return way._replace(option=option, effects=())

    def _guarded(self, task: int) -> list[Entry]:
        """The most promising way first, each with the needs that set it apart as conditions."""
        ways, common = self.tasks[task], self.outlooks[task].needs
        if len(ways) == 1:
            return ways
        ranked = []
        for way in ways:
            outlook = in_turn(way.option, self.outlooks)
            guards = itertools.islice(members(outlook.needs & ~common), ROW.conditions)
            literals = tuple(dict.fromkeys([*guards, *way.literals]))
            ranked.append((outlook[:2], way._replace(literals=literals)))
        return [way for _, way in sorted(ranked, key=lambda pair: pair[0])]

    def _fit(self, ways: list[Entry]) -> list[Entry]:
        """Too many ways are grouped by a shared condition, and then turned like pages."""
        if len(ways) > ROW.ways:
            counts = Counter(literal for way in ways for literal in way.literals)
            groups: dict[int, list[Entry]] = {}
            for index, way in enumerate(ways):
                apart = ((counts[x], x) for x in way.literals if counts[x] < len(ways))
                groups.setdefault(max(apart, default=(0, ~index))[1], []).append(way)
            ways = [self._grouped(group) for group in groups.values()]
        ways = [self._narrowed(way) for way in ways]
        while len(ways) > ROW.ways:
            page = (len(ways) - 2) % (ROW.ways - 1) + 2
            ways[-page:] = [Entry((), Option(NOTHING, (self._add(ways[-page:]),)))]
        return ways

    def _grouped(self, ways: list[Entry]) -> Entry:
        if len(ways) == 1:
            return ways[0]
        shared = set(ways[0].literals).intersection(*(way.literals for way in ways))
        rest = [w._replace(literals=tuple(x for x in w.literals if x not in shared)) for w in ways]
        own = Outlook(0, 0, bits(shared), 0)
        return Entry(tuple(sorted(shared)), Option(own, (self._add(self._fit(rest)),)))

    def _narrowed(self, way: Entry) -> Entry:
        """Further conditions become subtasks, and further subtasks a chain of tasks."""
        if len(way.literals) <= ROW.conditions and len(way.option.subtasks) <= ROW.subtasks:
            return way
        subtasks = []
        for start in range(ROW.conditions, len(way.literals), ROW.conditions):
            literals = way.literals[start : start + ROW.conditions]
            subtasks.append(
                self._add([Entry(literals, Option(Outlook(0, 0, bits(literals), 0), ()))])
            )
        subtasks += way.option.subtasks
        while len(subtasks) > ROW.subtasks:
            last = Option(NOTHING, tuple(subtasks[-ROW.subtasks :]))
            subtasks[-ROW.subtasks :] = [self._add([Entry((), last)])]
        option = Option(way.option.own, tuple(subtasks))
        return way._replace(literals=way.literals[: ROW.conditions], option=option)

    def _add(self, ways: list[Entry]) -> int:
        self.tasks.append(ways)
        self.outlooks.append(any_of([in_turn(way.option, self.outlooks) for way in ways]))
        return len(self.tasks) - 1


def _rows(tasks: list[list[Entry]], facts: int, typical: float) -> list[GroundTask]:
    """A fact is 1 or 0. Nothing reads the machine's list of actions, so no task is given one."""
    both = [(fact, negative) for fact in range(facts) for negative in (False, True)]
    tests = [Condition(Linear(0.0, ((f, 1.0),)), EQUAL if no else ABOVE) for f, no in both]
    changes = [Effect(fact, Linear(float(not negative))) for fact, negative in both]
    rows = []
    for ways in tasks:
        row = [
            Way("", [tests[x] for x in literals], Linear(own.cost / typical), list(subtasks))
            for literals, (own, subtasks), _, _ in ways
        ]
        rows.append(GroundTask("", row, NONE, [changes[x] for x in ways[0].effects], [], []))
    return [rows[0]._replace(sentences=["solve the problem"]), *rows[1:]]
