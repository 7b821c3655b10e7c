"""Fills in the parameters of a domain file's tasks and operators, in every way."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from jaxrts.arrays import NONE
from jaxrts.errors import InputError
from jaxrts.files import suggest
from jaxrts.htn import schema
from jaxrts.htn.expressions import Condition, Effect, Linear, Scope, ground_name

MAX_GROUND_TASKS = 20_000


class Vocabulary(NamedTuple):
    """What an environment offers a domain."""

    facts: tuple[str, ...]
    actions: tuple[str, ...]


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


@contextlib.contextmanager
def place(name: str) -> Iterator[None]:
    """Puts a place in front of the errors raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def ground(file: schema.DomainFile, vocabulary: Vocabulary) -> list[GroundTask]:
    """Every task and operator. Those with sentences come first, in the file's order."""
    for name in file.facts.keys() & set(vocabulary.facts):
        raise InputError(f"facts.{name}: the environment already has this fact")
    for name in file.task.keys() & file.operator.keys():
        raise InputError(f"task.{name}: an operator has the same name")
    facts = {name: index for index, name in enumerate((*vocabulary.facts, *file.facts))}
    actions = {name: index for index, name in enumerate(vocabulary.actions)}
    sections: list[tuple[str, schema.Task | schema.Operator]] = [
        *sorted(file.task.items(), key=lambda item: not item[1].sentences),
        *file.operator.items(),
    ]
    instances: dict[str, tuple[str, schema.Task | schema.Operator, Scope]] = {}
    for head, section in sections:
        where = f"{'task' if isinstance(section, schema.Task) else 'operator'}.{head}"
        with place(where):
            for bound in _bindings(section.parameters, file.types, len(instances)):
                scope = Scope(facts, file.tables, bound)
                instances[ground_name(head, list(bound.values()))] = where, section, scope
    index = {name: number for number, name in enumerate(instances)}
    tasks = []
    for name, (where, section, scope) in instances.items():
        with place(where):
            if isinstance(section, schema.Task):
                tasks.append(_task(name, section, scope, index))
            else:
                tasks.append(_operator(name, section, scope, actions))
    return tasks


def _bindings(
    parameters: dict[str, str], types: dict[str, list[str]], so_far: int
) -> Iterator[dict[str, str]]:
    domains = [types[_find("type", name, types)] for name in parameters.values()]
    if so_far + math.prod(map(len, domains)) > MAX_GROUND_TASKS:
        raise InputError(f"the domain grounds to more than {MAX_GROUND_TASKS:,} tasks")
    for values in itertools.product(*domains):
        yield dict(zip(parameters, values, strict=True))


def _find(what: str, name: str, known: dict) -> str:
    if name not in known:
        raise InputError(f"unknown {what} {name!r}{suggest(name, known)}")
    return name


def _conditions(texts: list[str], scope: Scope) -> list[Condition]:
    with place("when"):
        return [scope.condition(text) for text in texts]


def _operator(
    name: str, operator: schema.Operator, scope: Scope, actions: dict[str, int]
) -> GroundTask:
    action = actions[_find("action", scope.name(operator.action), actions)]
    with place("effects"):
        effects = [scope.effect(text) for text in operator.effects]
        if len({effect.fact for effect in effects}) < len(effects):
            raise InputError("a fact is set twice")
    way = Way(name, _conditions(operator.when, scope), scope.number(operator.cost), [])
    return GroundTask(name, [way], action, effects, [], [])


def _task(name: str, task: schema.Task, scope: Scope, index: dict[str, int]) -> GroundTask:
    ways = []
    for label, method in task.method.items():
        with place(f"method.{label}"):
            subtasks = [index[_find("task", scope.name(text), index)] for text in method.do]
            conditions = _conditions(method.when, scope)
            ways.append(Way(label, conditions, scope.number(method.cost), subtasks))
    sentences = task.sentences
    for parameter, value in scope.bound.items():
        sentences = [s.replace(f"{{{parameter}}}", value.replace("_", " ")) for s in sentences]
    with place("advice"):
        advice = [(_conditions(entry.when, scope), entry.weight) for entry in task.advice]
    return GroundTask(name, ways, NONE, [], sentences, advice)
