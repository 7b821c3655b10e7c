"""Fills in the parameters of a domain file's tasks and operators, in every way."""

import contextlib
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from jaxrts.arrays import NONE
from jaxrts.errors import InputError
from jaxrts.htn import schema
from jaxrts.htn.expressions import Condition, Effect, Linear, Scope, ground_name
from jaxrts.htn.mistakes import MAX_MISTAKES, Mistake, Mistakes, Where, choices, unknown, within

MAX_GROUND_TASKS, MAX_GROUND_PARTS = 20_000, 500_000
T = TypeVar("T")
Section = schema.Task | schema.Operator


class Vocabulary(NamedTuple):
    """What an environment offers a domain. `ranges` has some facts' least and greatest values."""

    facts: tuple[str, ...]
    actions: tuple[str, ...]
    ranges: Mapping[str, tuple[float, float]] = {}

    @classmethod
    def of(cls, env: Any) -> "Vocabulary":
        """Of an environment or its class. It need not have `fact_ranges`."""
        return cls(env.fact_names, env.action_names, getattr(env, "fact_ranges", {}))


class Way(NamedTuple):
    """A method of a compound task, or the one way to do a primitive task."""

    name: str
    conditions: list[Condition]
    cost: Linear
    subtasks: list[int]


class GroundTask(NamedTuple):
    name: str
    ways: list[Way]
    action: int  # NONE for a compound task
    effects: list[Effect]
    sentences: list[str]
    advice: list[tuple[list[Condition], float]]
    where: Where = ()  # its section of a domain file


@contextlib.contextmanager
def place(name: str) -> Iterator[None]:
    """Puts a name in front of the errors raised inside, for sources that have no keys."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def ground(file: schema.DomainFile, vocabulary: Vocabulary) -> list[GroundTask]:
    """Every task and operator. Those with sentences come first, in the file's order."""
    if clashes := list(_clashes(file, vocabulary)):
        raise Mistakes(clashes)
    facts = {name: index for index, name in enumerate((*vocabulary.facts, *file.facts))}
    actions = {name: index for index, name in enumerate(vocabulary.actions)}
    instances = dict(_instances(file))
    index = {name: number for number, name in enumerate(instances)}
    tasks, wrong = [], dict[Where, Mistake]()
    for name, (where, section, bound) in instances.items():
        if where in wrong or len(wrong) == MAX_MISTAKES:
            continue
        scope = Scope(facts, file.tables, bound)
        try:
            with within(*where):
                if isinstance(section, schema.Task):
                    task = _task(name, section, scope, index)
                else:
                    task = _operator(name, section, scope, actions)
            tasks.append(task._replace(where=where))
        except Mistakes as error:
            wrong[where] = error.found[0]
    if wrong:
        raise Mistakes(list(wrong.values()))
    return tasks


def _clashes(file: schema.DomainFile, vocabulary: Vocabulary) -> Iterator[Mistake]:
    for name in filter(file.facts.__contains__, vocabulary.facts):
        yield Mistake(("facts", name), "the environment already has this fact; rename it")
    for name, values in file.types.items():
        if not values:
            yield Mistake(("types", name), "the type has no values; list at least one")
    for kind, sections in ("task", file.task), ("operator", file.operator):
        for name in sections:
            if name in file.tables or (kind == "task" and name in file.operator):
                other = "a table" if name in file.tables else "an operator"
                yield Mistake((kind, name), f"{other} has the same name; rename one of them")
            elif "(" in name:
                yield Mistake((kind, name), "a name has no brackets; give it `parameters`")


def _instances(
    file: schema.DomainFile,
) -> Iterator[tuple[str, tuple[Where, Section, dict[str, str]]]]:
    named_first = sorted(file.task.items(), key=lambda item: not item[1].sentences)
    sections: list[tuple[str, Section]] = [*named_first, *file.operator.items()]
    tasks = parts = 0
    for head, section in sections:
        where = "task" if isinstance(section, schema.Task) else "operator", head
        with within(*where, "parameters"):
            types = [file.types[_find("type", t, file.types)] for t in section.parameters.values()]
            count = math.prod(map(len, types))
            tasks, parts = tasks + count, parts + count * _parts(section)
            if tasks > MAX_GROUND_TASKS or parts > MAX_GROUND_PARTS:
                raise InputError(
                    f"the domain grounds to more than {MAX_GROUND_TASKS:,} tasks or"
                    f" {MAX_GROUND_PARTS:,} expressions; use fewer parameters or smaller types"
                )
        for values in itertools.product(*types):
            bound = dict(zip(section.parameters, values, strict=True))
            yield ground_name(head, values), (where, section, bound)


def _parts(section: Section) -> int:
    if isinstance(section, schema.Operator):
        return len(section.parameters) + len(section.when) + len(section.effects)
    methods = sum(1 + len(method.when) + len(method.do) for method in section.method.values())
    advice = sum(1 + len(entry.when) for entry in section.advice)
    return len(section.parameters) + len(section.sentences) + methods + advice


def _find(what: str, name: str, known: dict) -> str:
    if name not in known:
        raise unknown(what, name, known)
    return name


def _each(key: str, read: Callable[[str], T], texts: list[str]) -> list[T]:
    items = []
    for position, text in enumerate(texts):
        with within(key, position):
            items.append(read(text))
    return items


def _number(key: str, text: float | str, scope: Scope) -> Linear:
    with within(key):
        return scope.number(text)


def _operator(
    name: str, operator: schema.Operator, scope: Scope, actions: dict[str, int]
) -> GroundTask:
    with within("action"):
        action = actions[_find("action", scope.name(operator.action), actions)]
    effects = _each("effects", scope.effect, operator.effects)
    if len({effect.fact for effect in effects}) < len(effects):
        raise Mistakes([Mistake(("effects",), f"a fact is set twice in {name}; merge the two")])
    conditions = _each("when", scope.condition, operator.when)
    way = Way(name, conditions, _number("cost", operator.cost, scope), [])
    return GroundTask(name, [way], action, effects, [], [])


def _task(name: str, task: schema.Task, scope: Scope, index: dict[str, int]) -> GroundTask:
    def subtask(text: str) -> int:
        return index[_find("task", scope.name(text), index)]

    def word(slot: re.Match[str]) -> str:
        if slot[1] not in scope.bound:
            raise InputError(f"unknown parameter {slot[1]!r}{choices(slot[1], scope.bound)}")
        return scope.bound[slot[1]].replace("_", " ")

    if not task.method:
        raise InputError('the task has no method; add one, like method.NAME = { do = ["STEP"] }')
    ways, advice = [], []
    for label, method in task.method.items():
        with within("method", label):
            conditions = _each("when", scope.condition, method.when)
            cost = _number("cost", method.cost, scope)
            ways.append(Way(label, conditions, cost, _each("do", subtask, method.do)))
    for position, entry in enumerate(task.advice):
        with within("advice", position):
            weight = _number("weight", entry.weight, scope).constant
            advice.append((_each("when", scope.condition, entry.when), weight))
    sentences = _each("sentences", lambda s: re.sub(r"\{([^{}]*)\}", word, s), task.sentences)
    return GroundTask(name, ways, NONE, [], sentences, advice)
