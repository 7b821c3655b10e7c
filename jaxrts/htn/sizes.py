"""How small and how large the decompositions of each task can be, whatever the facts."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from jaxrts.htn.grounding import Way

Ways = Mapping[int, Sequence[Way]]  # of each task, and of every task below it
HUGE = 1e15  # sizes can double at each level, and stop growing here


def least(ways: Ways, own: Callable[[int], float]) -> dict[int, float]:
    """The least sum of `own` over a decomposition; infinite for a task that can only recurse.

    A task with no way ends at once. This is Knuth's generalisation of Dijkstra's algorithm.
    """
    waiting, users = {}, defaultdict(list)
    ready = [(own(task), task) for task in ways if not all(way.subtasks for way in ways[task])]
    ready += [(own(task), task) for task in ways if not ways[task]]
    for task in ways:
        for number, way in enumerate(ways[task]):
            waiting[task, number] = len(way.subtasks)
            for subtask in way.subtasks:
                users[subtask].append((task, number))
    heapq.heapify(ready)
    sizes = dict.fromkeys(ways, math.inf)
    while ready:
        size, done = heapq.heappop(ready)
        if size < sizes[done]:
            sizes[done] = size
            for task, number in users[done]:
                waiting[task, number] -= 1
                if not waiting[task, number]:
                    total = own(task) + sum(sizes[s] for s in ways[task][number].subtasks)
                    heapq.heappush(ready, (min(total, HUGE), task))
    return sizes


def most(ways: Ways, own: Callable[[int], float]) -> dict[int, float]:
    """The greatest such sum; infinite for a task that can reach a recursion."""
    waiting = {task: {s for way in ways[task] for s in way.subtasks} for task in ways}
    users = defaultdict(list)
    for task, subtasks in waiting.items():
        for subtask in subtasks:
            users[subtask].append(task)
    sizes = dict.fromkeys(ways, math.inf)
    ready = [task for task in ways if not waiting[task]]
    for done in ready:
        totals = (sum(sizes[s] for s in way.subtasks) for way in ways[done])
        sizes[done] = min(own(done) + max(totals, default=0), HUGE)
        for task in users[done]:
            waiting[task].remove(done)
            if not waiting[task]:
                ready.append(task)
    return sizes


def below(ways: Ways, tasks: Iterable[int]) -> set[int]:
    """These tasks, and all that they can lead to."""
    found = set(tasks)
    queue = list(found)
    for task in queue:
        new = {s for way in ways[task] for s in way.subtasks} - found
        found |= new
        queue += new
    return found
