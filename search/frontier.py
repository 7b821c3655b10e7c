"""What a long search has committed to: every state reached, and the ones left to search from.

The batched search sees a few tasks and a few choices ahead. Here its paths are carried out on whole
stacks, and each method that it passed over is kept, so that nothing is lost and nothing repeats.
Costs are whole numbers and states are sets of literals as bits, so every comparison is exact.
"""

import dataclasses
import heapq
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from jaxrts.arrays import NONE
from jaxrts.htn.hddl.grounding import Instance
from jaxrts.htn.hddl.outlooks import bits
from jaxrts.htn.hddl.packing import Entry, Packed

Trail = tuple[Any, list[Entry]] | None  # the ways taken: an earlier trail, and then these
# No one order suits every domain, so each has a queue of all the open nodes. See `_queue`.
QUEUES = NEAREST, NOVEL, UNTRIED, CHEAPEST, SHALLOWEST = range(5)
FINDING = (NEAREST, NOVEL, UNTRIED, CHEAPEST, NEAREST, NOVEL, UNTRIED, SHALLOWEST)
IMPROVING = (NEAREST, NOVEL, UNTRIED, CHEAPEST, CHEAPEST, CHEAPEST, SHALLOWEST, CHEAPEST)


@dataclasses.dataclass(slots=True, eq=False)
class Stack:
    """The tasks to come, with their outlook. Equal stacks are one object."""

    task: int  # NONE in the empty stack
    rest: Any  # a Stack, or None in the empty one
    cost: float
    distance: float
    needs: int

    def top(self, count: int) -> Iterator[int]:
        """The next `count` tasks, with NONE as padding."""
        stack = self
        for _ in range(count):
            yield stack.task
            stack = stack.rest or stack


@dataclasses.dataclass(slots=True, eq=False)
class Node:
    state: bytes  # the literals that hold. Python's hash of a long integer collides too often
    stack: Stack
    cost: float
    depth: float  # methods and actions so far
    trail: Trail
    open: bool = True


class Played(NamedTuple):
    """One simulation of a batched search."""

    ranks: list[int]  # at each choice
    ways: list[int]  # the way taken at each task visited, NONE as padding
    masks: list[int]  # the ways that applied there, as bits


class Marks(NamedTuple):
    """What the queues know of the latest choice before a node."""

    unmet: int = 0  # literals of the goal
    stale: bool = False  # each literal had been seen with this stack and as many unmet
    repeated: bool = False  # this task had been met in this state, on some other stack


# The nodes that a search passed by, with their places in its paths, by the ranks that lead there.
Branches = dict[tuple[int, ...], tuple[Node, int, Marks]]


class Frontier:
    def __init__(self, problem: Packed) -> None:
        self.problem = problem
        self.bound: float = math.inf  # the cost of the best plan
        self.best: Trail = None
        self.empty = Stack(NONE, None, 0, 0, 0)
        self.stacks: dict[tuple[int, Stack], Stack] = {}
        self.costs: dict[tuple[bytes, Stack], float] = {}  # the least at which each was reached
        self.seen: dict[tuple[Stack, int], int] = {}
        self.tried: set[tuple[bytes, int]] = set()
        self.queues: list[list[tuple]] = [[] for _ in QUEUES]
        self.serial = self.turn = 0
        self.undone = [bits(x ^ 1 for x in ways[0].effects) for ways in problem.tasks]
        before = Node(b"", self.empty, 0, 0, None)
        start = problem.initial.to_bytes(problem.facts // 4, "little")
        if root := self._reach(before, [], problem.initial, start, self._push((0,), self.empty)):
            self._queue(root, Marks())

    def take(self, count: int) -> list[Node]:
        """Up to `count` open nodes, from the queues in turn. With none, the space is exhausted."""
        turns = IMPROVING if self.best else FINDING
        nodes: list[Node] = []
        while len(nodes) < count and (queue := self.queues[turns[self.turn % len(turns)]]):
            node = heapq.heappop(queue)[-1]
            if node.open and self._worthwhile(node):
                node.open = False
                nodes.append(node)
                self.turn += 1
        return nodes

    def commit(self, root: Node, paths: Iterator[Played]) -> None:
        """Carries out the paths of one search from `root`, each from where it leaves the others."""
        branches: Branches = {(): (root, 0, Marks())}
        for path in paths:
            ranks = tuple(path.ranks)
            while ranks and not ranks[-1]:
                ranks = ranks[:-1]
            if (branch := branches.pop(ranks, None)) and self._worthwhile(branch[0]):
                self._follow(path, ranks, *branch, branches)
        for node, _, marks in branches.values():
            self._queue(node, marks)

    def plan(self) -> Iterator[Instance]:
        """The ways of the best plan, depth first."""
        trail, pieces = self.best, []
        while trail:
            trail, ways = trail
            pieces.append(ways)
        return (way.origin for ways in reversed(pieces) for way in ways if way.origin)

    def _follow(
        self,
        path: Played,
        ranks: tuple[int, ...],
        node: Node | None,
        place: int,
        marks: Marks,
        branches: Branches,
    ) -> None:
        """From `node` to the end of `path`. The ways not taken are added to `branches`."""
        while node:
            node, place = self._advance(node, path, place)
            if not node:
                return
            if place == len(path.ways) or path.ways[place] == NONE:
                return self._queue(node, marks)
            parent, node = node, None
            literals = int.from_bytes(parent.state, "little")
            marks = self._mark(parent, literals)
            ways = enumerate(self.problem.tasks[parent.stack.task])
            applicable = (pair for pair in ways if path.masks[place] >> pair[0] & 1)
            for rank, (index, way) in enumerate(applicable):
                stack = self._push(way.option.subtasks, parent.stack.rest)
                child = self._reach(parent, [way], literals, parent.state, stack)
                if index == path.ways[place]:
                    node = child
                elif child:
                    branches[(*ranks, rank)] = child, place + 1, marks
            place, ranks = place + 1, (*ranks, 0)

    def _advance(self, node: Node, path: Played, place: int) -> tuple[Node | None, int]:
        """Past the tasks that leave no choice. Gives None at a dead end or a whole plan."""
        literals, stack, ways = int.from_bytes(node.state, "little"), node.stack, []
        while place < len(path.ways) and path.ways[place] != NONE:
            if not path.masks[place]:
                return None, place
            if path.masks[place].bit_count() > 1:
                break
            way = self.problem.tasks[stack.task][path.ways[place]]
            if way.effects:
                literals = literals & ~self.undone[stack.task] | way.option.own.makes
            stack, place = self._push(way.option.subtasks, stack.rest), place + 1
            ways.append(way)
        if not ways:
            return node, place
        state = literals.to_bytes(len(node.state), "little")
        return self._reach(node, ways, literals, state, stack), place

    def _reach(
        self, parent: Node, ways: list[Entry], literals: int, state: bytes, stack: Stack
    ) -> Node | None:
        """A new node, unless this is a plan, a dead end, too dear, or no better than before."""
        if stack.needs & ~literals:
            return None
        cost, depth = parent.cost, parent.depth
        for way in ways:
            cost, depth = cost + way.option.own.cost, depth + way.option.own.distance
        if cost + stack.cost >= self.bound or self.costs.get((state, stack), math.inf) <= cost:
            return None
        if stack is self.empty:
            self.bound, self.best = cost, (parent.trail, ways)
            return None
        self.costs[state, stack] = cost
        return Node(state, stack, cost, depth, (parent.trail, ways))

    def _worthwhile(self, node: Node) -> bool:
        best_way_here = node.cost == self.costs[node.state, node.stack]
        return best_way_here and node.cost + node.stack.cost < self.bound

    def _mark(self, node: Node, literals: int) -> Marks:
        unmet = (self.problem.goal & ~literals).bit_count()
        seen, attempt = self.seen.get((node.stack, unmet), 0), (node.state, node.stack.task)
        marks = Marks(unmet, not literals & ~seen, attempt in self.tried)
        self.seen[node.stack, unmet] = seen | literals
        self.tried.add(attempt)
        return marks

    def _queue(self, node: Node, marks: Marks) -> None:
        """SHALLOWEST comes to every node in the end, so a plan is found if there is one."""
        serial = self.serial = self.serial + 1
        stack = node.stack
        distance = stack.distance + 4 * marks.unmet
        price = node.cost + 2 * (stack.cost + marks.unmet * self.problem.typical)
        heapq.heappush(self.queues[NEAREST], (distance, -serial, node))
        heapq.heappush(self.queues[NOVEL], (marks.stale, distance, serial, node))
        heapq.heappush(self.queues[UNTRIED], (marks.repeated, distance, -serial, node))
        heapq.heappush(self.queues[CHEAPEST], (price, distance, serial, node))
        heapq.heappush(self.queues[SHALLOWEST], (node.depth + stack.distance, serial, node))

    def _push(self, tasks: tuple[int, ...], stack: Stack) -> Stack:
        for task in reversed(tasks):
            if (task, stack) not in self.stacks:
                cost, distance, needs, makes = self.problem.outlooks[task]
                needs |= stack.needs & ~makes
                self.stacks[task, stack] = Stack(
                    task, stack, cost + stack.cost, distance + stack.distance, needs
                )
            stack = self.stacks[task, stack]
        return stack
