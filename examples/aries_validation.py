"""Has up-aries validate a plan from `jaxrts solve`, decomposition included.

Its validator cannot judge every HDDL problem as it is written. Where it cannot, the problem is
first restated with the same meaning, and `validate` names each restatement.
"""

import itertools
import math

from unified_planning.model import InstantaneousAction
from unified_planning.model.htn import Subtask
from unified_planning.model.types import domain_size
from unified_planning.model.walkers import ExpressionQuantifiersRemover
from up_aries import AriesVal

SLOW = 10_000  # possible atoms times steps, past which the validator takes many seconds


def validate(problem, plan):
    """The verdict, and the restatements. They change `problem` in place."""
    filled = fill_empty_methods(problem, plan)
    changes = {"empty methods": filled is not plan, "variables": fix_variables(problem, plan)}
    hierarchical = filled.hierarchical(problem)
    uses = [(step.action, step.actual_parameters) for step in hierarchical.action_plan.actions]
    changes["deletes"] = let_adds_win(problem, uses)
    uses += [(step.method, step.parameters) for _, step in hierarchical.methods()]
    changes["quantifiers"] = expand_quantifiers(problem, uses)
    changes["atoms"] = keep_tested_atoms(problem, uses)
    validator = AriesVal()
    validator.skip_checks = True
    status = validator.validate(problem, hierarchical).status
    return status.name.lower(), [name for name, made in changes.items() if made]


def fill_empty_methods(problem, plan):
    """The validator wants time to pass in any method with subtasks, even if they are all empty.

    So each method without subtasks is given an action that needs nothing and does nothing.
    """
    empty = [step.method is not None and not step.subtasks for step in plan.steps]
    if not any(s.subtasks and all(empty[i] for i in s.subtasks) for s in plan.steps[1:]):
        return plan
    idle = InstantaneousAction("stand-idle")
    problem.add_action(idle)
    for method in problem.methods:
        if not method.subtasks:
            method.add_subtask(idle)
    moved = list(itertools.accumulate((1 + extra for extra in empty), initial=0))
    steps = []
    for step, extra in zip(plan.steps, empty, strict=True):
        below = [len(steps) + 1] if extra else [moved[place] for place in step.subtasks]
        steps += [step._replace(subtasks=below)] + extra * [type(step)(idle.name, (), None, {}, [])]
    return plan._replace(steps=steps)


def fix_variables(problem, plan):
    """The validator takes no variables in the problem's own network, so they get their values."""
    network, constant = problem.task_network, problem.environment.expression_manager.ObjectExp
    values = {v: constant(problem.object(plan.steps[0].values[v.name])) for v in network.variables}
    for place, old in enumerate(network.subtasks if values else ()):
        arguments = (argument.substitute(values) for argument in old.parameters)
        network.subtasks[place] = Subtask(old.task, *arguments, ident=old.identifier)
    return bool(values)


def let_adds_win(problem, uses):
    """In PDDL an atom that an action deletes and adds stays true; the validator rejects the action.

    So such a delete is made conditional on its atom being another one.
    """
    make, changed = problem.environment.expression_manager, False
    for action, values in uses:
        bound = dict(zip(action.parameters, values, strict=True))
        for delete, add in itertools.permutations(action.effects, 2):
            opposed = delete.value.is_false() and add.value.is_true()
            if opposed and delete.fluent.substitute(bound) == add.fluent.substitute(bound):
                same = make.And(map(make.Equals, delete.fluent.args, add.fluent.args))
                delete.set_condition(make.And(delete.condition, make.Not(same)).simplify())
                changed = True
    return changed


def expand_quantifiers(problem, uses):
    """The validator fails on a quantifier over a type with no objects, so all are written out."""
    if all(domain_size(problem, kind) for kind in problem.user_types):
        return False
    changed = False
    for how, _ in uses:
        expanded = [_expanded(problem, condition) for condition in how.preconditions]
        changed |= expanded != how.preconditions
        how.preconditions[:] = expanded
    return changed


def keep_tested_atoms(problem, uses):
    """The validator lists every possible atom, and copies them all for each method and state.

    So it is given the starting values of only those that the plan's conditions and the goal test.
    """
    sizes = ([domain_size(problem, p.type) for p in fluent.signature] for fluent in problem.fluents)
    if sum(map(math.prod, sizes)) * len(uses) <= SLOW:
        return False
    conditions = list(problem.goals)
    for how, values in uses:
        bound = dict(zip(how.parameters, values, strict=True))
        conditions += [condition.substitute(bound) for condition in how.preconditions]
    atoms = {
        atom: problem.initial_value(atom)
        for condition in conditions
        for atom in problem.environment.free_vars_extractor.get(_expanded(problem, condition))
    }
    problem.fluents_defaults.clear()
    problem.explicit_initial_values.clear()
    problem.explicit_initial_values.update(atoms)
    return True


def _expanded(problem, condition):
    return ExpressionQuantifiersRemover(problem.environment).remove_quantifiers(condition, problem)
