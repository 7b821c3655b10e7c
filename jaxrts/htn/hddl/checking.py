"""Checks a plan against the problem as it was read, relying on nothing that grounding did."""

import itertools
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from unified_planning.model import FNode
from unified_planning.model.htn import HierarchicalProblem

from jaxrts.htn.hddl.lifting import action_costs, is_cost, objects_by_type
from jaxrts.htn.hddl.plans import HddlPlan, Step
from jaxrts.htn.hddl.reader import in_order


class InvalidPlan(Exception):
    """If the solver raises this, the fault is the solver's."""


def check_plan(problem: HierarchicalProblem, plan: HddlPlan) -> None:
    world, costs, cost = _World(problem), action_costs(problem), Fraction(0)
    orders = {method.name: in_order(method) for method in problem.methods}
    pending = [0]
    for place, step in enumerate(plan.steps):
        _require(pending and pending.pop() == place, step, "is out of order")
        pending += reversed(step.subtasks)
        if place == 0:
            network = problem.task_network
            parameters, subtasks = network.variables, in_order(network)
            conditions, head = network.non_temporal_constraints(), []
        elif step.method:
            method = problem.method(step.method)
            _require(method.achieved_task.task.name == step.task, step, "has another's method")
            parameters, subtasks = method.parameters, orders[method.name]
            conditions = [*method.preconditions, *method.non_temporal_constraints()]
            head = list(method.achieved_task.parameters)
        else:
            action = problem.action(step.task)
            parameters, subtasks, conditions = action.parameters, [], action.preconditions
            head = action.parameters
        bound = {parameter: step.values.get(parameter.name) for parameter in parameters}
        _require(all(bound[p] in world.objects[p.type.name] for p in bound), step, "is ill-typed")
        _require(tuple(bound[p] for p in head) == step.arguments, step, "has other arguments")
        _require(all(world.value(node, bound) for node in conditions), step, "does not apply")
        wanted = [(sub.task.name, world.values(sub.parameters, bound)) for sub in subtasks]
        _require(wanted == [plan.steps[i][:2] for i in step.subtasks], step, "has other subtasks")
        if place and not step.method:
            cost += sum(world.value(term, bound) for term in costs[action.name])
            world.apply(action, bound)
    _require(not pending, plan.steps[0], "is unfinished")
    _require(all(world.value(goal, {}) for goal in problem.goals), plan.steps[0], "misses its goal")
    _require(cost == plan.cost, plan.steps[0], f"costs {cost}, not {plan.cost}")


def _require(condition: object, step: Step, failure: str) -> None:
    if not condition:
        raise InvalidPlan(f"{step} {failure}")


class _World:
    def __init__(self, problem: HierarchicalProblem) -> None:
        self.objects = objects_by_type(problem)
        initial = problem.explicit_initial_values.items()
        self.state = {self.atom(fluent, {}): value.constant_value() for fluent, value in initial}

    def apply(self, action: Any, bound: Mapping) -> None:
        """Deletes first, so that an atom that is also added stays true."""
        for effect in sorted(action.effects, key=lambda effect: effect.value.is_true()):
            for inner in [] if is_cost(effect) else self.instances(effect.forall, bound):
                self.state[self.atom(effect.fluent, inner)] = effect.value.is_true()

    def atom(self, node: FNode, bound: Mapping) -> tuple:
        return node.fluent().name, self.values(node.args, bound)

    def instances(self, variables: Any, bound: Mapping) -> list[Mapping]:
        each = itertools.product(*(self.objects[variable.type.name] for variable in variables))
        return [{**bound, **dict(zip(variables, names, strict=True))} for names in each]

    def values(self, nodes: Any, bound: Mapping) -> tuple:
        return tuple(self.value(node, bound) for node in nodes)

    def value(self, node: FNode, bound: Mapping) -> Any:
        if node.is_parameter_exp() or node.is_variable_exp():
            return bound[node.parameter() if node.is_parameter_exp() else node.variable()]
        if node.is_constant():
            return node.object().name if node.is_object_exp() else node.constant_value()
        if node.is_fluent_exp():
            return self.state.get(self.atom(node, bound), False)
        if node.is_forall() or node.is_exists():
            each = (self.value(node.arg(0), b) for b in self.instances(node.variables(), bound))
            return all(each) if node.is_forall() else any(each)
        return _OPERATORS[node.node_type.name](self.values(node.args, bound))


_OPERATORS: dict[str, Any] = {
    "AND": all,
    "OR": any,
    "PLUS": sum,
    "NOT": lambda values: not values[0],
    "IMPLIES": lambda values: values[1] or not values[0],
    "EQUALS": lambda values: values[0] == values[1],
}
