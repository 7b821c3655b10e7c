"""What is certain about a task before it is decomposed. Sets of literals are bits of an integer."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Outlook(NamedTuple):
    cost: float  # the least, if every condition held; a whole number once it is finite
    distance: float  # the fewest methods and actions, likewise
    needs: int  # the literals that must hold when it starts
    makes: int  # the literals that it might make true


class Option(NamedTuple):
    """A way to do a task: what it does itself, and then its subtasks."""

    own: Outlook
    subtasks: tuple[int, ...]


NOTHING = Outlook(0, 0, 0, 0)
IMPOSSIBLE = Outlook(math.inf, math.inf, -1, 0)


def in_turn(option: Option, outlooks: list[Outlook]) -> Outlook:
    """What a later subtask needs, and no earlier one can make true, is needed from the start."""
    cost, distance, needs, makes = option.own
    for task in option.subtasks:
        more_cost, more_distance, more_needs, more_makes = outlooks[task]
        cost, distance = cost + more_cost, distance + more_distance
        needs, makes = needs | more_needs & ~makes, makes | more_makes
    return Outlook(cost, distance, needs, makes)


def any_of(ways: list[Outlook]) -> Outlook:
    if len(ways) == 1:
        return ways[0]
    costs, distances, each_needs, each_makes = zip(*ways, strict=True)
    needs, makes = -1, 0
    for more_needs, more_makes in zip(each_needs, each_makes, strict=True):
        needs, makes = needs & more_needs, makes | more_makes
    return Outlook(min(costs), min(distances), needs, makes)


def settle(tasks: list[list[Option]]) -> list[Outlook]:
    """Every task's outlook, as a fixed point. It is quickest when parents come first."""
    parents: list[set[int]] = [set() for _ in tasks]
    for task, options in enumerate(tasks):
        for option in options:
            for subtask in option.subtasks:
                parents[subtask].add(task)
    outlooks = [IMPOSSIBLE] * len(tasks)
    stale = set(range(len(tasks)))
    while stale:
        for task in sorted(stale, reverse=True):
            stale.discard(task)
            outlook = any_of([in_turn(option, outlooks) for option in tasks[task]])
            if outlook != outlooks[task]:
                outlooks[task] = outlook
                stale |= parents[task]
    return outlooks


def bits(literals: Iterable[int]) -> int:
    mask = 0
    for literal in literals:
        mask |= 1 << literal
    return mask


def members(mask: int) -> Iterator[int]:
    while mask:
        literal = mask.bit_length() - 1
        mask ^= 1 << literal
        yield literal
