"""Plans in words."""

import dataclasses
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxrts import compiling
from jaxrts.arrays import NONE, at
from jaxrts.errors import InputError
from jaxrts.game import KINDS, Game, Observation, commands, grid
from jaxrts.search import Plan
from jaxrts.train import arena
from jaxrts.train.agents import Agent
from jaxrts.train.players import Planner, follow, planning_agent


def plan_at(game: Game, planner: Planner, opponent: Agent, seed: int, tick: int) -> dict[str, Any]:
    """Plays game 0 of a match as `match` would, and describes the last plan made by `tick`."""
    arena.check_seed(seed)
    if tick < 0:
        raise InputError(f"tick cannot be negative: {tick}")
    agents = planning_agent(planner), opponent
    table = _sit_down(game, agents, np.int32(seed), np.int32(0))
    decision = 0
    while True:
        obs, plan = _plan(game, planner, table)
        if obs.tick + planner.config.period > tick:
            return {"tick": int(obs.tick), **describe(planner, *jax.device_get((obs, plan)))}
        table = _follow(game, agents, table, plan, decision)
        decision += planner.period
        if table.state.done:
            raise InputError(f"the game of seed {seed} is over by tick {int(table.state.tick)}")


def describe(planner: Planner, obs: Observation, plan: Plan) -> dict[str, Any]:
    """The valid candidates of one plan, and the index of the chosen one among them (or None)."""
    names, valid = planner.domain.names, np.flatnonzero(plan.valid).tolist()
    candidates = []
    for row in valid:
        steps = zip(*at(plan.course, row), strict=True)
        visited = (
            zip(*at((plan.decomposition.tasks, plan.decomposition.ways), row), strict=True)
            if plan.decomposition
            else ()
        )
        candidates.append(
            {
                "task": names.tasks[plan.task[row]],
                "instruction": names.sentences[plan.instruction[row]],
                "methods": [
                    f"{names.tasks[task]}: {names.ways[task][way]}"
                    for task, way in visited
                    if task != NONE and planner.domain.action[task] == NONE
                ],
                "steps": [_step(obs, action, parameter) for action, parameter in steps if action],
                "q": float(plan.q[row]),
                "visits": int(plan.visits[row]),
                "prior": float(np.exp(plan.prior[row])),
            }
        )
    return {"candidates": candidates, "chosen": valid.index(int(plan.chosen)) if valid else None}


def _step(obs: Observation, action: int, parameter: int) -> str:
    if parameter >= commands.FIRST_ENEMY:
        argument = KINDS[obs.enemies.kind[parameter - commands.FIRST_ENEMY]]
    elif parameter >= commands.FIRST_MINE:
        x, y = grid.cell_xy(obs.mine_cell[parameter - commands.FIRST_MINE])
        argument = f"the mine at ({x}, {y})"
    else:
        argument = commands.parameter_names(0)[parameter]
    return commands.ACTIONS[action] + (f" -> {argument}" if parameter != commands.DEFAULT else "")


_sit_down = jax.jit(arena.sit_down)


@compiling.jit
def _plan(game: Game, planner: Planner, table: arena.Table) -> tuple[Observation, Plan]:
    obs = game.observe(table.state, table.seat)
    return obs, planner.plan(obs, arena.thinking_key(table, 0))


@compiling.jit
def _follow(
    game: Game, agents: tuple[Agent, Agent], table: arena.Table, plan: Plan, decision: Array
) -> arena.Table:
    """Plays one period of a plan that is already made, so that the planner is compiled once."""
    table = table._replace(memories=(follow(table.memories[0], plan), table.memories[1]))
    following = dataclasses.replace(agents[0], think=None), agents[1]
    return arena.play(game, following, table, decision, agents[0].period)
