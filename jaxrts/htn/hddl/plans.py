"""A plan with its decomposition: from the ways that the search took, to the formats of others."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from unified_planning.model.htn import HierarchicalProblem
from unified_planning.plans import ActionInstance, HierarchicalPlan, SequentialPlan
from unified_planning.plans.hierarchical_plan import Decomposition, MethodInstance

from jaxrts.htn.hddl.grounding import Instance
from jaxrts.htn.hddl.reader import in_order
from jaxrts.htn.hddl.rules import Kind


class Step(NamedTuple):
    """A task in the plan's tree."""

    task: str
    arguments: tuple[str, ...]
    method: str | None  # None for an action
    values: dict[str, str]  # of the method's or the action's parameters
    subtasks: list[int]  # places in `HddlPlan.steps`, in the order that they are done

    def __str__(self) -> str:
        return " ".join([self.task, *self.arguments])


class HddlPlan(NamedTuple):
    steps: list[Step]  # depth first. Step 0 stands for the problem's own network
    cost: Fraction

    @property
    def actions(self) -> list[str]:
        return [str(step) for step in self.steps if step.method is None]

    def competition_format(self) -> str:
        """As the IPC 2020 verifier reads it: the actions, the root, then each decomposition."""
        order = sorted(range(1, len(self.steps)), key=lambda i: self.steps[i].method is not None)
        ids = {place: str(number) for number, place in enumerate(order)}
        lines = []
        for place in order:
            step = self.steps[place]
            how = ["->", step.method, *map(ids.__getitem__, step.subtasks)] if step.method else []
            lines.append(" ".join([ids[place], str(step), *how]))
        lines.insert(
            len(self.actions), " ".join(["root", *(ids[i] for i in self.steps[0].subtasks)])
        )
        return "\n".join(["==>", *lines, "<=="])

    def hierarchical(self, problem: HierarchicalProblem) -> HierarchicalPlan:
        """For unified-planning's validators, which ignore the tasks when given a flat plan."""
        constant = problem.environment.expression_manager.ObjectExp
        objects = {item.name: constant(item) for item in problem.all_objects}
        made: dict[int, Any] = {}

        def below(network: Any, step: Step) -> Decomposition:
            pairs = zip(in_order(network), step.subtasks, strict=True)
            return Decomposition({subtask.identifier: made[place] for subtask, place in pairs})

        for place in range(len(self.steps) - 1, 0, -1):
            step = self.steps[place]
            how: Any = problem.method(step.method) if step.method else problem.action(step.task)
            values = tuple(objects[step.values[parameter.name]] for parameter in how.parameters)
            made[place] = (
                MethodInstance(how, values, below(how, step))
                if step.method
                else ActionInstance(how, values)
            )
        actions = [made[place] for place, step in enumerate(self.steps) if step.method is None]
        return HierarchicalPlan(SequentialPlan(actions), below(problem.task_network, self.steps[0]))


def assemble(ways: Iterable[Instance]) -> HddlPlan:
    """From the ways taken, depth first. Parts go back into their methods, and tests are dropped."""
    steps: list[Step] = []
    cost = Fraction(0)
    owners: list[Step] = [Step("", (), None, {}, [])]  # of each task that is still to come
    for way in ways:
        owner, rule = owners.pop(), way.rule
        values = {name[1:]: way.row[i] for name, i in way.columns.items() if " " not in name}
        if rule.kind == Kind.PART:
            owner.values.update(values)
        elif rule.kind != Kind.TEST:
            owner.subtasks.append(len(steps))
            method = rule.name if rule.kind == Kind.METHOD else None
            owner = Step(rule.task.name, way.row[: len(rule.task.terms)], method, values, [])
            steps.append(owner)
        owners += [owner] * len(way.subtasks)
        cost += way.cost
    return HddlPlan(steps, cost)
