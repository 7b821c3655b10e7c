"""The games of a match, with a record of every plan of one side and of what followed it."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts import compiling
from jaxrts.arrays import NONE, at, select
from jaxrts.game import Game
from jaxrts.search import Plan
from jaxrts.train import workers
from jaxrts.train.agents import Agent
from jaxrts.train.arena import check_games, check_seed
from jaxrts.train.players import Planner, follow, planning_agent
from jaxrts.train.scores import MatchResult
from jaxrts.train.table import Agents, Table, play, round_length, sit_down, thinking_key


class Record(NamedTuple):
    """One game. Axes: P plans, D steps of each, F facts."""

    plans: Plan  # [P, ...]
    facts: Any  # [P, D, F] as each step fell due
    legal: Any  # [P, D] bool: the game accepted the step's action
    live: Any  # [P, D] bool: the game was still on


def watch(
    game: Game,
    planner: Planner,
    opponent: Agent,
    games: int,
    seed: int,
    take: Callable[[Record, int], None],
) -> MatchResult:
    """Plays what `match` would. Its threads call `take` with each game's record and outcome."""
    check_seed(seed)
    check_games(games)
    agents = planning_agent(planner), opponent
    outcome, ticks = np.zeros(games, np.int8), np.zeros(games, np.int32)
    queue, devices = workers.Queue(games), workers.devices()[:games]
    size = min(workers.chunk_size(max(a.weight for a in agents)), math.ceil(games / len(devices)))

    def work(job: tuple[Any, Table]) -> None:
        setting, tables = job
        playing, rounds = np.full(size, NONE, np.int32), dict[int, list[Record]]()
        while ((playing != NONE).any() or queue.remaining) and not queue.cancelled:
            free, new = playing == NONE, np.full(size, NONE, np.int32)
            playing[free] = new[free] = queue.take(int(free.sum()))
            tables, report = _play_round(*setting, tables, new)
            records, done, score, tick = jax.device_get(report)
            for row in np.flatnonzero(playing != NONE):
                index = int(playing[row])
                rounds.setdefault(index, []).append(at(records, row))
                if done[row]:
                    outcome[index], ticks[index], playing[row] = score[row], tick[row], NONE
                    whole = jax.tree.map(lambda *parts: np.concatenate(parts), *rounds.pop(index))
                    take(whole, int(score[row]))

    zeros = np.zeros(size, np.int32)
    settings = [jax.device_put((game, agents, np.int32(seed)), device) for device in devices]
    jobs = [(setting, _sit_down(*setting, zeros)) for setting in settings]
    _play_round.lower(*jobs[0][0], jobs[0][1], zeros).compile()  # once, and not in every thread
    workers.run(work, jobs, queue)
    return MatchResult(outcome, ticks)


_sit_down = jax.jit(jax.vmap(sit_down, (None, None, None, 0)))


@compiling.jit
def _play_round(
    game: Game, agents: Agents, seed: Array, tables: Table, new: Array
) -> tuple[Table, Any]:
    """Starts the games that `new` names, and plays until both agents are due to think."""
    compiling.TRACES["watch"] += 1
    tables = select(new != NONE, _sit_down(game, agents, seed, new), tables)
    firsts = jnp.arange(0, round_length(agents), agents[0].period)
    period = functools.partial(_play_period, game, agents)
    tables, records = jax.vmap(lambda table: lax.scan(period, table, firsts))(tables)
    score = tables.state.outcome[jnp.arange(len(new)), tables.seat]
    return tables, (records, tables.state.done, score, tables.state.tick)


def _play_period(game: Game, agents: Agents, table: Table, first: Array) -> tuple[Table, Record]:
    planner: Planner = agents[0].params
    env, steps = planner.env, planner.config.steps
    plan = planner.plan(game.observe(table.state, table.seat), thinking_key(table, 0))
    table = table._replace(memories=(follow(table.memories[0], plan), table.memories[1]))
    following, decisions = (dataclasses.replace(agents[0], think=None), agents[1]), planner.period

    def edge(table: Table, step: Array) -> tuple[Table, tuple[Array, Array, Array]]:
        obs = game.observe(table.state, table.seat)
        seen = env.facts(obs), env.legal_actions(obs)[plan.best.actions[step]], ~table.state.done
        length = decisions // steps
        return play(game, following, table, first + step * length, length), seen

    table, seen = lax.scan(edge, table, jnp.arange(steps))
    return table, Record(plan, *seen)
