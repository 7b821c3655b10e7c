"""unified-planning's model as rules. Whatever has no such form is refused here, by name."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from unified_planning.model import FNode, InstantaneousAction
from unified_planning.model.htn import HierarchicalProblem

from jaxrts.errors import InputError
from jaxrts.htn.grounding import place
from jaxrts.htn.hddl.reader import in_order
from jaxrts.htn.hddl.rules import GOAL, ROOT, Atom, Kind, Lifted, Literal, Rule, Terms, variables

MAX_QUANTIFIED = 100_000  # instances of every `forall` together
Bound = dict[Any, str]  # the term for each quantified variable


def lift(problem: HierarchicalProblem) -> Lifted:
    if problem.timed_effects or problem.timed_goals:
        raise InputError("timed literals are not supported")
    lifter, network = _Lifter(problem), problem.task_network
    for method in problem.methods:
        with place(f"method {method.name}"):
            lifter.method(method)
    with place("the problem's :htn"):
        subtasks = [*lifter.subtasks(network), GOAL]
        types = _typed(network.variables, network.variables)
        lifter.add(
            Kind.METHOD, ROOT.name, ROOT, types, network.non_temporal_constraints(), subtasks
        )
    with place("the problem's :goal"):
        lifter.add(Kind.TEST, GOAL.name, GOAL, [], problem.goals)
    costs = action_costs(problem)
    for action in problem.actions:
        with place(f"action {action.name}"):
            lifter.action(action, costs[action.name])

    atoms: dict[str, list[Terms]] = defaultdict(list)
    for kind, names in lifter.objects.items():
        atoms[f"type {kind}"] = [(name,) for name in names]
    atoms["="] = [(item.name, item.name) for item in problem.all_objects]
    numbers = {}
    for fluent, value in problem.explicit_initial_values.items():
        atom = _atom(fluent, {})
        if value.is_true():
            atoms[atom.name].append(atom.terms)
        elif not value.is_false():
            numbers[atom] = _number(value)
            atoms[f"defined {atom.name}"].append(atom.terms)
    changing = frozenset(effect.name for rule in lifter.rules for effect in rule.effects)
    return Lifted(lifter.rules, atoms, numbers, changing)


def objects_by_type(problem: HierarchicalProblem) -> dict[str, list[str]]:
    objects: dict[str, list[str]] = defaultdict(list)
    for item in problem.all_objects:
        for name in dict.fromkeys([*(kind.name for kind in item.type.ancestors), "object"]):
            objects[name].append(item.name)
    return objects


def action_costs(problem: HierarchicalProblem) -> dict[str, list[FNode]]:
    """The terms of each action's cost. Without a metric, every action costs 1."""
    metric = next(iter(problem.quality_metrics), None)
    if metric is None or metric.is_minimize_sequential_plan_length():
        one = problem.environment.expression_manager.Int(1)
        return {action.name: [one] for action in problem.actions}
    costs = {
        action.name: [effect.value for effect in action.effects if is_cost(effect)]
        for action in problem.actions
    }
    if metric.is_minimize_action_costs():  # the reader has moved each action's first term here
        for action in problem.actions:
            costs[action.name].append(metric.get_action_cost(action))
    elif not (metric.is_minimize_expression_on_final_state() and _is_total(metric.expression)):
        raise InputError("no metric is supported but (:metric minimize (total-cost))")
    return costs


def is_cost(effect: Any) -> bool:
    return _is_total(effect.fluent) and effect.is_increase()


class _Lifter:
    def __init__(self, problem: HierarchicalProblem) -> None:
        self.objects = objects_by_type(problem)
        self.rules: list[Rule] = []
        self.names = itertools.count()
        self.quantified = 0

    def method(self, method: Any) -> None:
        task, arguments = method.achieved_task.task, method.achieved_task.parameters
        _match_types(task, arguments)
        types = _typed(method.parameters, method.parameters) + _typed(arguments, task.parameters)
        conditions = [*method.preconditions, *method.non_temporal_constraints()]
        head = Atom(task.name, tuple(f"?{argument.name}" for argument in arguments))
        self.add(Kind.METHOD, method.name, head, types, conditions, self.subtasks(method))

    def action(self, action: Any, costs: list[FNode]) -> None:
        if type(action) is not InstantaneousAction:
            raise InputError("durative and sensing actions are not supported")
        effects = []
        for effect in action.effects:
            if effect.is_conditional():
                raise InputError("conditional effects are not supported")
            if is_cost(effect) and not effect.forall:
                continue
            if not effect.value.is_bool_constant():
                raise InputError(f"numeric fluents are not supported, as in {effect}")
            for bound in self.instances(effect.forall, {}):
                effects.append(Literal(*_atom(effect.fluent, bound), effect.value.is_true()))
        cost = tuple(term for node in costs for term in _cost_terms(node))
        literals = _typed(action.parameters, action.parameters)
        literals += [Literal(f"defined {t.name}", t.terms) for t in cost if isinstance(t, Atom)]
        head = Atom(action.name, tuple(f"?{parameter.name}" for parameter in action.parameters))
        self.add(Kind.ACTION, action.name, head, literals, action.preconditions)
        self.rules[-1] = self.rules[-1]._replace(effects=tuple(effects), cost=cost)

    def subtasks(self, network: Any) -> list[Atom]:
        atoms = []
        for subtask in in_order(network):
            atoms.append(Atom(subtask.task.name, tuple(_term(x, {}) for x in subtask.parameters)))
            _match_types(subtask.task, subtask.parameters)
        return atoms

    def add(
        self,
        kind: Kind,
        name: str,
        task: Atom,
        literals: list[Literal],
        conditions: list[FNode],
        subtasks: Iterable[Atom] = (),
    ) -> None:
        parts = [part for node in conditions for part in self.conjuncts(node, True, {})]
        self.rules.append(_rule(kind, name, task, [*literals, *parts, *subtasks]))

    def conjuncts(self, node: FNode, positive: bool, bound: Bound) -> list[Literal | Atom]:
        """A formula or its negation, as literals and tests that must all hold."""
        if node.is_not():
            return self.conjuncts(node.arg(0), not positive, bound)
        if node.is_fluent_exp() and node.type.is_bool_type():
            return [Literal(*_atom(node, bound), positive)]
        if node.is_equals() and node.arg(0).type.is_user_type():
            return [Literal("=", tuple(_term(side, bound) for side in node.args), positive)]
        if node.is_bool_constant():
            return [] if node.is_true() == positive else [Literal("never true", ())]
        if node.is_and() or node.is_or() or node.is_implies():
            signs = [not positive, positive] if node.is_implies() else [positive] * len(node.args)
            parts = [self.conjuncts(*pair, bound) for pair in zip(node.args, signs, strict=True)]
            if node.is_and() == positive:
                return [item for part in parts for item in part]
            return [self.test(parts)]
        if not (node.is_forall() or node.is_exists()):
            raise InputError(f"numeric conditions are not supported, as in {node}")
        if node.is_forall() == positive:
            each = self.instances(node.variables(), bound)
            return [item for inner in each for item in self.conjuncts(node.arg(0), positive, inner)]
        fresh = {variable: f"?some {next(self.names)}" for variable in node.variables()}
        types = [Literal(f"type {old.type.name}", (new,)) for old, new in fresh.items()]
        body = self.conjuncts(node.arg(0), positive, bound | fresh)
        return [self.test([[*types, *body]], tuple(fresh.values()))]

    def test(self, alternatives: list[list[Literal | Atom]], hidden: Terms = ()) -> Atom:
        """A new task that can be done when one of `alternatives` holds for some of `hidden`."""
        terms = tuple(name for name in variables(*alternatives) if name not in hidden)
        task = Atom(f"test {next(self.names)}", terms)
        self.rules += [_rule(Kind.TEST, task.name, task, parts) for parts in alternatives]
        return task

    def instances(self, quantified: Any, bound: Bound) -> Iterator[Bound]:
        for names in itertools.product(*(self.objects[item.type.name] for item in quantified)):
            self.quantified += bool(names)
            if self.quantified > MAX_QUANTIFIED:
                raise InputError(
                    f"'forall' has more than the limit of {MAX_QUANTIFIED:,} instances"
                )
            yield bound | dict(zip(quantified, names, strict=True))


def _rule(kind: Kind, name: str, task: Atom, parts: list[Literal | Atom]) -> Rule:
    literals = dict.fromkeys(part for part in parts if isinstance(part, Literal))
    return Rule(kind, name, task, tuple(literals), tuple(p for p in parts if isinstance(p, Atom)))


def _match_types(task: Any, arguments: Any) -> None:
    """A wider type is allowed, and narrows the argument. An unrelated one could never be right."""
    for given, wanted in zip(arguments, task.parameters, strict=True):
        if not (given.type.is_subtype(wanted.type) or wanted.type.is_subtype(given.type)):
            raise InputError(f"{task.name} takes a {wanted.type.name}, not a {given.type.name}")


def _typed(arguments: Any, parameters: Any) -> list[Literal]:
    pairs = zip(arguments, parameters, strict=True)
    return [Literal(f"type {wanted.type.name}", (f"?{given.name}",)) for given, wanted in pairs]


def _atom(node: FNode, bound: Bound) -> Atom:
    return Atom(node.fluent().name, tuple(_term(argument, bound) for argument in node.args))


def _term(node: FNode, bound: Bound) -> str:
    if node.is_object_exp():
        return node.object().name
    if node.is_parameter_exp():
        return f"?{node.parameter().name}"
    if node.is_variable_exp():
        return bound[node.variable()]
    raise InputError(f"an argument must be an object or a variable, not {node}")


def _is_total(node: FNode) -> bool:
    return node.is_fluent_exp() and node.fluent().name == "total-cost"


def _number(node: FNode) -> Fraction:
    if not (node.is_int_constant() or node.is_real_constant()):
        raise InputError(f"expected a number, not {node}")
    return Fraction(node.constant_value())


def _cost_terms(node: FNode) -> list[Fraction | Atom]:
    if node.is_plus():
        return [term for argument in node.args for term in _cost_terms(argument)]
    if node.is_fluent_exp() and not _is_total(node):
        return [_atom(node, {})]
    if not node.is_constant():
        raise InputError(f"no cost is supported but a sum of numbers and functions, unlike {node}")
    return [_number(node)]
