"""One game of a match, played from the host a decision at a time, so that its plans can be seen."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from jaxrts import compiling
from jaxrts.arrays import NONE
from jaxrts.errors import InputError
from jaxrts.game import Game, Observation, State
from jaxrts.search import Plan
from jaxrts.train import table as tables
from jaxrts.train.agents import Agent
from jaxrts.train.arena import MAX_GAMES, check_seed
from jaxrts.train.instructions import plan_under
from jaxrts.train.players import Planner, follow, planning_agent
from jaxrts.train.table import Agents, Table


class Position(NamedTuple):
    """The game before a decision, as NumPy arrays. Pairs are A's and B's."""

    state: State
    seen: tuple[Observation, Observation]
    outcome: Any  # for A


class Sitting:
    """Game `index` of the match with this seed. Side 0 is agent A, and side 1 is agent B.

    Before each decision, every side that is `due` must `think`, or else `follow` a plan.
    """

    def __init__(self, game: Game, agents: Agents, seed: int, index: int) -> None:
        check_seed(seed)
        if not 0 <= index < MAX_GAMES:
            raise InputError(f"game must be from 0 to {MAX_GAMES - 1:,}, not {index}")
        self.game, self.agents = game, agents
        self.planners = [_planner_of(agent) for agent in agents]
        self.table: Table = _sit_down(game, agents, np.int32(seed), np.int32(index))
        self.position = self._look()

    @property
    def tick(self) -> int:
        return int(self.position.state.tick)

    @property
    def done(self) -> bool:
        return bool(self.position.state.done)

    def due(self, side: int) -> bool:
        agent, decision = self.agents[side], self.tick // self.game.decision_ticks
        return agent.think is not None and decision % agent.period == 0 and not self.done

    def plan(self, side: int, sentence: int = NONE) -> Plan:
        """What a planner makes of this moment. See `plan_under` for `sentence`."""
        key, obs = _thinking_key(self.table, side), self.position.seen[side]
        return jax.device_get(_plan(self.planners[side], obs, key, np.int32(sentence)))

    def follow(self, side: int, plan: Plan) -> None:
        self.table = _follow(self.table, plan, side)

    def think(self, side: int) -> None:
        """Leaves the side to itself. A planner is compiled once, whoever calls it."""
        if self.planners[side]:
            self.follow(side, self.plan(side))
        else:
            self.table = _think(self.game, self.agents, self.table, side)

    def decide(self) -> None:
        self.table = _decide(self.game, self.agents, self.table)
        self.position = self._look()

    def compile(self) -> None:
        """So that the first decision is as quick as the rest."""
        _decide(self.game, self.agents, self.table)

    def _look(self) -> Position:
        return jax.device_get(_position(self.game, self.table.state, self.table.seat))


def _planner_of(agent: Agent) -> Planner | None:
    """A user's agent may hold a planner and think in its own way. That one is not taken over."""
    planner = agent.params
    ours = isinstance(planner, Planner) and agent.think is planning_agent(planner).think
    return planner if ours else None


def _with_plan(table: Table, plan: Plan, side: int) -> Table:
    a, b = (
        follow(memory, plan) if s == side else memory for s, memory in enumerate(table.memories)
    )
    return table._replace(memories=(a, b))


@jax.jit
def _position(game: Game, state: State, seat: Array) -> Position:
    seen = game.observe(state, seat), game.observe(state, 1 - seat)
    return Position(state, seen, state.outcome[seat])


_sit_down, _thinking_key = jax.jit(tables.sit_down), jax.jit(tables.thinking_key)
_follow = jax.jit(_with_plan, static_argnames="side")
_think = compiling.jit(tables.think, static_argnames="side")
_decide, _plan = compiling.jit(tables.decide), compiling.jit(plan_under)
