"""Drops the ground tasks, ways and facts that can play no part in a plan."""

from jaxrts.htn.hddl.grounding import Ground, Instance
from jaxrts.htn.hddl.rules import Kind

Tasks = dict[int, list[Instance]]


def prune(ground: Ground) -> Ground:
    """Tasks come out with parents first, recursion aside. None are left if there is no plan."""
    start = [2 * fact + (not true) for fact, true in enumerate(ground.initial)]
    tasks = dict(enumerate(ground.tasks))
    while True:
        tasks = _possible(tasks, start)
        before, tasks = _count(tasks), _below_root(tasks)
        if (size := _count(tasks)) >= before * 0.99:  # the rest is not worth another pass
            return _renumbered(tasks, ground.initial, start) if size else Ground([], [])


def _count(tasks: Tasks) -> int:
    return sum(map(len, tasks.values()))


def _possible(tasks: Tasks, start: list[int]) -> Tasks:
    """The ways whose literals can each come true, and whose subtasks can each be done."""
    ways = [(task, way) for task, options in tasks.items() for way in options]
    reached = set(start)  # literals, and each task as its complement
    waiting: dict[int, list[int]] = {}
    missing = []
    for number, (_, way) in enumerate(ways):
        needs = [x for x in way.literals if x not in reached] + [~task for task in way.subtasks]
        missing.append(len(needs))
        for need in needs:
            waiting.setdefault(need, []).append(number)
    ready = [number for number, count in enumerate(missing) if not count]
    while ready:
        task, way = ways[ready.pop()]
        for result in ~task, *way.effects:
            for number in waiting.pop(result, ()):
                missing[number] -= 1
                if not missing[number]:
                    ready.append(number)
    possible: Tasks = {}
    for (task, way), count in zip(ways, missing, strict=True):
        if not count:
            possible.setdefault(task, []).append(way)
    return possible


def _below_root(tasks: Tasks) -> Tasks:
    """The tasks that the first one leads to, in reverse postorder."""
    order, seen, pending = [], set(), [0] if 0 in tasks else []
    while pending:
        task = pending.pop()
        if task < 0:
            order.append(~task)
        elif task not in seen:
            seen.add(task)
            pending.append(~task)
            pending += [sub for way in tasks[task] for sub in way.subtasks if sub not in seen]
    return {task: tasks[task] for task in reversed(order)}


def _renumbered(tasks: Tasks, initial: list[bool], start: list[int]) -> Ground:
    """Also drops constant and untested facts, tests that always pass, and ways that act alike."""
    ways = [way for options in tasks.values() for way in options]
    tested = {x for way in ways for x in way.literals}
    varying = {x // 2 for x in tested.union(*(way.effects for way in ways)) if x != start[x // 2]}
    facts = sorted(varying & {x // 2 for x in tested})
    literals = {2 * old + sign: 2 * new + sign for new, old in enumerate(facts) for sign in (0, 1)}
    numbers = {task: number for number, task in enumerate(tasks)}
    kept, passed = [], set()
    for task, options in reversed(tasks.items()):
        distinct: dict[tuple, Instance] = {}
        for way in options:
            needs = tuple(sorted({literals[x] for x in way.literals if x in literals}))
            subtasks = tuple([numbers[sub] for sub in way.subtasks if sub not in passed])
            effects = tuple([literals[x] for x in way.effects if x in literals])
            distinct.setdefault((needs, subtasks), Instance(needs, subtasks, effects, *way[3:]))
        kept.append(list(distinct.values()))
        if ((), ()) in distinct and options[0].rule.kind == Kind.TEST:
            passed.add(task)
    return Ground(kept[::-1], [initial[fact] for fact in facts])
