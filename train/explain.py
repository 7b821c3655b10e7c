"""Plans in words: the candidates of a planning call, each with its decomposition."""

from typing import Any

import numpy as np

from jaxrts.arrays import NONE, at
from jaxrts.errors import InputError
from jaxrts.game import Game, Observation
from jaxrts.htn import Domain
from jaxrts.search import Plan
from jaxrts.train.agents import Agent
from jaxrts.train.instructions import find_sentence
from jaxrts.train.players import Planner, planning_agent
from jaxrts.train.sitting import Sitting
from jaxrts.view.recording import Candidate, Moment, Node
from jaxrts.view.steps import describe_steps


class Offer:
    """The candidates of a side that is due to plan, best first, by the names of their tasks."""

    def __init__(self, sitting: Sitting, side: int) -> None:
        planner = sitting.planners[side]
        assert planner is not None
        self._sitting, self._side, self._tick = sitting, side, sitting.tick
        self._domain, self._own = planner.domain, sitting.plan(side)
        plan = self._own
        merit = plan.q + planner.config.prior_weight * plan.prior
        rows = [row for row in np.argsort(-merit, kind="stable") if plan.valid[row]]
        self._options = dict(self._option(plan, row, asked=False) for row in rows)
        self.preferred = self._domain.names.tasks[plan.task[plan.chosen]] if rows else None

    def ask(self, text: str) -> str:
        """Evaluates a typed instruction, and puts it first. Returns its task."""
        sentence, names = find_sentence(self._domain, text), self._domain.names
        plan = self._sitting.plan(self._side, sentence)
        if not (plan.valid[0] and plan.instruction[0] == sentence):
            task = names.tasks[np.asarray(self._domain.sentence_task)[sentence]]
            raise InputError(
                f"{names.sentences[sentence]!r} cannot be carried out at tick {self._tick}:"
                f" no decomposition of {task} applies"
            )
        task, option = self._option(plan, 0, asked=True)
        self._options = {task: option} | self._options | {task: option}
        return task

    def plan(self, task: str | None) -> Plan:
        """A plan that has chosen this task. None is the planner's choice."""
        if task is None:
            return self._own
        if task not in self._options:
            raise InputError(f"{task!r} is not among the candidates")
        return self._options[task][0]

    def moment(self, chosen: str | None) -> Moment:
        return Moment.model_validate(
            {
                "side": self._side,
                "tick": self._tick,
                "candidates": [candidate for _, candidate in self._options.values()],
                "preferred": self.preferred,
                "chosen": chosen,
            }
        )

    def _option(self, plan: Plan, row: int, asked: bool) -> tuple[str, tuple[Plan, Candidate]]:
        names, obs = self._domain.names, self._sitting.position.seen[self._side]
        candidate = Candidate(
            task=names.tasks[plan.task[row]],
            instruction=names.sentences[plan.instruction[row]],
            q=float(plan.q[row]),
            visits=int(plan.visits[row]),
            prior=float(np.exp(plan.prior[row])),
            asked=asked,
            tree=_tree(self._domain, obs, plan, row),
        )
        chosen: Any = np.full_like(plan.chosen, row)
        return candidate.task, (plan._replace(chosen=chosen), candidate)


def plan_at(
    game: Game,
    planner: Planner,
    opponent: Agent,
    seed: int = 0,
    tick: int = 0,
    *,
    index: int = 0,
    instruction: str | None = None,
) -> Moment:
    """Plays game `index` of a match as `match` would, and gives the last plan made by `tick`.

    An `instruction` is evaluated beside that plan's candidates, and becomes the chosen one.
    """
    if tick < 0:
        raise InputError(f"tick cannot be negative: {tick}")
    if instruction is not None:
        find_sentence(planner.domain, instruction)  # before anything is compiled
    sitting = Sitting(game, (planning_agent(planner), opponent), seed, index)
    while not sitting.done:
        if sitting.tick + planner.config.period > tick and sitting.due(0):
            offer = Offer(sitting, 0)
            return offer.moment(offer.preferred if instruction is None else offer.ask(instruction))
        for side in filter(sitting.due, (0, 1)):
            sitting.think(side)
        sitting.decide()
    raise InputError(f"game {index} of seed {seed} is over by tick {sitting.tick}")


def summary(moment: Moment) -> dict[str, Any]:
    """Plain data, in which `chosen` and `preferred` are indices of the candidates, or None."""
    rows: dict[str | None, int] = {c.task: row for row, c in enumerate(moment.candidates)}
    candidates = [
        candidate.model_dump(mode="json")
        | {
            "methods": [f"{n.name}: {n.method}" for _, n in candidate.tree.walk() if n.method],
            "steps": [step.text for step in candidate.steps],
        }
        for candidate in moment.candidates
    ]
    choices = {"chosen": rows.get(moment.chosen), "preferred": rows.get(moment.preferred)}
    return {"tick": moment.tick, "candidates": candidates, **choices}


def _tree(domain: Domain, obs: Observation, plan: Plan, row: int) -> Node:
    """Without the HTN, the steps hang straight from the task."""
    names, steps = domain.names, describe_steps(obs, *at(plan.course, row))
    if plan.decomposition is None:
        leaves = [Node(name=step.text, step=step) for step in steps if step]
        return Node(name=names.tasks[plan.task[row]], children=leaves)
    actions, subtasks = np.asarray(domain.action), np.asarray(domain.subtasks)
    visited = zip(plan.decomposition.tasks[row], plan.decomposition.ways[row], strict=True)

    def grow() -> Node:
        task, way = next(visited)  # they were visited depth first
        if actions[task] != NONE:
            return Node(name=names.tasks[task], step=next(steps))
        children = [grow() for subtask in subtasks[task, way] if subtask != NONE]
        return Node(name=names.tasks[task], method=names.ways[task][way], children=children)

    return grow()
