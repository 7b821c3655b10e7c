"""The abstract transition: a stack machine that decomposes one task over a vector of facts."""

import enum
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxrts.arrays import NONE, at, lookup, take, together
from jaxrts.htn.expressions import ABOVE, BELOW, EQUAL
from jaxrts.htn.tables import Conditions, Domain, Forms


class Status(enum.IntEnum):
    RUNNING = 0
    DONE = 1
    STUCK = 2  # a task had no applicable method
    OVER_LIMIT = 3  # it needs more steps, expansions or choices than the domain allows


class Decomposition(NamedTuple):
    """A course of action without parameters, and how it was reached."""

    status: Array  # []
    actions: Array  # [steps] the environment's actions, NONE as padding
    cost: Array  # [] float32
    facts: Array  # [F] float32, after the last effect
    tasks: Array  # [expansions] every task visited, depth first, NONE as padding
    ways: Array  # [expansions] the method taken at each
    options: Array  # [choices] how many methods applied at each choice, 0 as padding


class Machine(NamedTuple):
    result: Decomposition
    stack: Array  # [expansions] the tasks to come, the next one first, NONE as padding
    applicable: Array  # [expansions, K] bool: the methods that applied at each task visited
    steps: Array
    expansions: Array
    choices: Array


def decompose(domain: Domain, facts: Array, task: Array, ranks: Array) -> Decomposition:
    """Decomposes `task`, taking the `ranks[i]`-th applicable method at the i-th real choice.

    `facts` are the environment's. A task with one applicable method is not a choice.
    """
    return run_machine(domain, facts, jnp.asarray(task, jnp.int32)[None], ranks).result


def run_machine(domain: Domain, facts: Array, tasks: Array, ranks: Array) -> Machine:
    """As `decompose`, for a sequence of `tasks` padded with NONE. Gives the machine as it stopped.

    What it recorded holds however it stopped, so a caller can carry on past the limits.
    """
    limits, zero = domain.limits, jnp.int32(0)
    nothing = jnp.full(limits.expansions, NONE, jnp.int32)
    result = Decomposition(
        status=jnp.int32(Status.RUNNING),
        actions=jnp.full(limits.steps, NONE, jnp.int32),
        cost=jnp.float32(0),
        facts=_all_facts(domain, facts),
        tasks=nothing,
        ways=nothing,
        options=jnp.zeros(limits.choices, jnp.int32),
    )
    stack = jnp.concatenate([tasks, nothing[len(tasks) :]])
    applicable = jnp.zeros((limits.expansions, domain.subtasks.shape[1]), bool)
    return lax.while_loop(
        lambda machine: machine.result.status == Status.RUNNING.value,
        lambda machine: _expand(domain, ranks, machine),
        together(Machine(result, stack, applicable, zero, zero, zero)),
    )


def can_start(domain: Domain, facts: Array) -> Array:
    """[N] True for the named tasks that have an applicable method."""
    conditions = _rows(domain.conditions, slice(domain.names.named))
    return _hold(conditions, _all_facts(domain, facts)).any(-1)


def advise(domain: Domain, facts: Array) -> Array:
    """[N] for each named task, the sum of the weights of its advice that holds."""
    return jnp.sum(_hold(domain.advice, _all_facts(domain, facts)) * domain.advice_weight, -1)


def _expand(domain: Domain, ranks: Array, machine: Machine) -> Machine:
    """Takes the next task off the stack: runs its operator, or puts a method's subtasks on."""
    result, task, limits = machine.result, machine.stack[0], domain.limits
    applies = _hold(_rows(domain.conditions, task), result.facts)
    options = jnp.sum(applies)
    chooses = options > 1
    wanted = jnp.where(chooses, take(ranks, jnp.minimum(machine.choices, limits.choices - 1)), 0)
    before = jnp.sum(jnp.tri(len(applies), dtype=bool) & applies[None], 1)
    way = jnp.minimum(jnp.sum(before <= wanted), len(applies) - 1)

    subtasks, action = domain.subtasks[task, way], domain.action[task]
    count, place = jnp.sum(subtasks != NONE), jnp.arange(limits.expansions)
    rest = take(machine.stack, jnp.clip(place + 1 - count, 0, limits.expansions - 1))
    stack = jnp.where(place < count, lookup(subtasks, place), rest)
    depth = jnp.sum(machine.stack != NONE) - 1 + count
    steps, choices = machine.steps + (action != NONE), machine.choices + chooses
    over = (steps > limits.steps) | (choices > limits.choices)
    over |= machine.expansions + 1 + depth > limits.expansions
    status = jnp.select(
        [wanted >= options, over, depth == 0],
        [Status.STUCK.value, Status.OVER_LIMIT.value, Status.DONE.value],
        Status.RUNNING.value,
    )

    facts, values = result.facts, _value(_form_rows(domain.effect_value, task), result.facts)
    for fact, value in zip(domain.effect_fact[task], values, strict=True):
        facts = _put(facts, fact, value)
    result = Decomposition(
        status=status.astype(jnp.int32),
        actions=_put(result.actions, machine.steps, action),
        cost=result.cost + _value(_form_rows(domain.cost, task, way), result.facts),
        facts=facts,
        tasks=_put(result.tasks, machine.expansions, task),
        ways=_put(result.ways, machine.expansions, way),
        options=_put(result.options, machine.choices, options * chooses),
    )
    stack = jnp.where(place < depth, stack, NONE)
    applicable = jnp.where(place[:, None] == machine.expansions, applies[None], machine.applicable)
    return Machine(result, stack, applicable, steps, machine.expansions + 1, choices)


def _put(row: Array, index: Array, value: Array) -> Array:
    """`row` with `value` at `index`, or as it was if `index` is outside."""
    return jnp.where(jnp.arange(len(row)) == index, value, row)


def _all_facts(domain: Domain, facts: Array) -> Array:
    return jnp.concatenate([facts.astype(jnp.float32), domain.own_facts])


def _form_rows(forms: Forms, *index: Array | slice) -> Forms:
    return Forms(forms.constant[index], *at((forms.fact, forms.weight), (slice(None), *index)))


def _rows(conditions: Conditions, index: Array | slice) -> Conditions:
    return Conditions(_form_rows(conditions.forms, index), conditions.signs[index])


def _value(forms: Forms, facts: Array) -> Array:
    return forms.constant + jnp.sum(forms.weight * take(facts, forms.fact), 0)


def _hold(conditions: Conditions, facts: Array) -> Array:
    value = _value(conditions.forms, facts)
    sign = jnp.where(value < 0, BELOW, jnp.where(value > 0, ABOVE, EQUAL))
    return jnp.all(conditions.signs & sign != 0, -1)
