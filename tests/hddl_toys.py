"""Small HDDL problems, and their least costs by brute force. Nothing here uses the library.

A formula is nested tuples, as it is written: ("and", ("p", "?x"), ("not", ("r",))).
"""

import itertools
import math
import random
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).parents[1] / "examples"
COURIER, PARCEL = (EXAMPLES / "hddl" / f"{name}.hddl" for name in ("courier", "parcel"))
OBJECTS = {"thing": ("a", "b", "c"), "gem": ("b", "c")}
ARITY = {"p": 1, "q": 1, "r": 0, "link": 2}  # no action changes `link`


def courier(old="", new=""):
    """The texts of the example, with the first `old` in either made `new`."""
    texts = [path.read_text("utf-8") for path in (COURIER, PARCEL)]
    assert any(old in text for text in texts)
    return [text.replace(old, new, 1) for text in texts]


class Way(NamedTuple):
    """An action if `name` is its `task`'s, or else a method."""

    name: str
    types: dict[str, str]
    task: tuple[str, ...]
    condition: tuple
    subtasks: tuple = ()
    effects: tuple = ()
    cost: Fraction = Fraction(0)


class Toy(NamedTuple):
    arity: dict[str, int]  # of the compound tasks
    methods: list[Way]
    actions: list[Way]
    network: tuple
    initial: frozenset
    goal: tuple


def random_toy(seed):
    """Its tasks can be done, at some cost, but perhaps not so as to meet its goal.

    Odd seeds may recurse, at any place in a method. Costs come at three scales, and may be 0.
    """
    draw = random.Random(seed)
    toys = (_draw_toy(draw, seed % 2) for _ in itertools.count())
    return next(toy for toy in toys if least_cost(toy._replace(goal=("and",))))


def _draw_toy(draw, recursive):
    scale = draw.choice([Fraction(1, 100), 1, 1000])

    def call(name, arity, terms):
        return (name, *(draw.choice([*terms, *terms, draw.choice("abc")]) for _ in range(arity)))

    def literal(terms, names=("p", "q", "r", "link")):
        name = draw.choice(names)
        atom = call(name, ARITY[name], terms)
        return atom if draw.random() < 0.55 else ("not", atom)

    def formula(terms, depth=0):
        kind = draw.choice([*[""] * 12, "or", "imply", "forall", "exists", "=", "not"])
        if not kind or depth == 2:
            return literal(terms)
        if kind in ("forall", "exists"):
            name = f"?v{depth}"
            return kind, (name, "-", draw.choice([*OBJECTS])), formula([*terms, name], depth + 1)
        if kind == "=":
            return "not", call("=", 2, terms)
        return kind, *(formula(terms, depth + 1) for _ in range(1 if kind == "not" else 2))

    def some(make, counts):
        return tuple(make() for _ in range(draw.choice(counts)))

    def action(name):
        types = dict.fromkeys(["?x", "?y"][: draw.randrange(3)], "thing")
        condition = "and", *some(lambda: formula(types), (0, 0, 1))
        effects = some(lambda: literal(types, "pqr"), (1, 2, 3))
        return Way(name, types, (name, *types), condition, (), effects, scale * draw.randrange(6))

    def method(task, number, callable):
        names = ["?x", "?y", "?z"][: arity[task] + draw.randrange(3)]
        types = {name: draw.choice(["thing", "thing", "gem"]) for name in names}
        subtasks = some(lambda: call(*draw.choice(callable), names), (0, 1, 1, 2, 2, 2, 3, 3, 5))
        condition = "and", *some(lambda: formula(names), (0, 1, 1, 2))
        return Way(f"{task}-{number}", types, (task, *names[: arity[task]]), condition, subtasks)

    actions = [action(f"act{number}") for number in range(4)]
    arity = {f"task{number}": draw.randrange(2) for number in range(3)}
    tasks, primitive = list(arity.items()), [(way.name, len(way.types)) for way in actions]
    methods = [
        method(task, number, primitive + (tasks if recursive else tasks[level + 1 :]))
        for level, task in enumerate(arity)
        for number in range(draw.choice((2, 3, 4)))
    ]
    atoms = [(n, *terms) for n in ARITY for terms in itertools.product("abc", repeat=ARITY[n])]
    return Toy(
        arity,
        methods,
        actions,
        network=some(lambda: call(*draw.choice(tasks[:2]), []), (2, 4, 6, 10)),
        initial=frozenset(atom for atom in atoms if draw.random() < 0.5),
        goal=("and", *some(lambda: literal([], "pqr"), (0, 1, 1, 2, 3))),
    )


def texts(toy):
    def write(form):
        return form if isinstance(form, str) else f"({' '.join(map(write, form))})"

    def head(kind, way):
        typed = tuple(f"{name} - {wanted}" for name, wanted in way.types.items())
        return kind, way.name, ":parameters", typed, ":precondition", way.condition

    def effect(way):
        return "and", *way.effects, ("increase", ("total-cost",), f"{float(way.cost):.2f}")

    domain = (
        "define (domain toy) (:types gem - thing) (:constants a - thing b c - gem)",
        "(:predicates (p ?x - thing) (q ?x - thing) (r) (link ?x ?y - thing))",
        "(:functions (total-cost))",
        *((":task", name, ":parameters", ("?x - thing",) * n) for name, n in toy.arity.items()),
        *(
            (*head(":method", way), ":task", way.task, ":ordered-subtasks", ("and", *way.subtasks))
            for way in toy.methods
        ),
        *((*head(":action", way), ":effect", effect(way)) for way in toy.actions),
    )
    problem = (
        "define (problem toy) (:domain toy) (:metric minimize (total-cost))",
        (":htn", ":ordered-subtasks", ("and", *toy.network)),
        (":init", "(= (total-cost) 0)", *sorted(toy.initial)),
        (":goal", toy.goal),
    )
    return write(domain), write(problem)


def least_cost(toy):
    """None if there is no plan. Recursion is exact: each task's outcomes grow to a fixed point."""
    outcomes = {}  # for a ground task and a state, the least cost of each state that it can end in

    def after(tasks, state):
        costs = {state: 0}
        for task in tasks:
            starts, costs = costs, {}
            for start, so_far in starts.items():
                for end, more in outcomes.setdefault((task, start), {}).items():
                    costs[end] = min(costs.get(end, math.inf), so_far + more)
        return costs

    def ends(task, state):
        found = {}
        for way in (way for way in toy.methods + toy.actions if way.task[0] == task[0]):
            for values in itertools.product(*(OBJECTS[kind] for kind in way.types.values())):
                bound = dict(zip(way.types, values, strict=True))
                if _fill(way.task, bound) == task and _holds(way.condition, bound, state):
                    gone = {_fill(x[1], bound) for x in way.effects if x[0] == "not"}
                    made = {_fill(x, bound) for x in way.effects if x[0] != "not"}
                    subtasks = [_fill(subtask, bound) for subtask in way.subtasks]
                    for end, cost in after(subtasks, state - gone | made).items():
                        found[end] = min(found.get(end, math.inf), cost + way.cost)
        return found

    while True:
        before = dict(outcomes)
        final = after(toy.network, toy.initial)
        for task, state in reversed(list(outcomes)):
            outcomes[task, state] = ends(task, state)
        if outcomes == before:
            return min((c for end, c in final.items() if _holds(toy.goal, {}, end)), default=None)


def _fill(atom, bound):
    return tuple(bound.get(word, word) for word in atom)


def _holds(formula, bound, state):
    match formula:
        case "and" | "or" as kind, *parts:
            return (all if kind == "and" else any)(_holds(part, bound, state) for part in parts)
        case "not", part:
            return not _holds(part, bound, state)
        case "imply", cause, result:
            return not _holds(cause, bound, state) or _holds(result, bound, state)
        case "forall" | "exists" as kind, (name, "-", wanted), body:
            each = (_holds(body, bound | {name: item}, state) for item in OBJECTS[wanted])
            return all(each) if kind == "forall" else any(each)
        case "=", *sides:
            return len(set(_fill(sides, bound))) == 1
    return _fill(formula, bound) in state
