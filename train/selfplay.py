"""Playing with the planner and recording it. Scripted demonstrations are this too, with no search.

A *group* is a few games whose planning seats are fixed, so that no search is run for a seat that a
bot plays. Each planning seat is a *lane*. Axes: L lanes, D decisions in a period, N named tasks.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts.arrays import at, select
from jaxrts.search import Environment
from jaxrts.train.config import Opponents
from jaxrts.train.players import Planner
from jaxrts.train.targets import task_target


class Period(NamedTuple):
    """One lane's record of one planning period. Every decision is in it, "continue" included."""

    obs: Any  # [D, ...]
    live: Array  # [D] bool: the game was still on
    action: Array  # [D]
    parameter: Array  # [D]
    instruction: Array  # []
    tasks: Array  # [N] float32, what the coach should learn; all 0 if no task was possible
    done: Array  # [] bool: the game ended in this period
    result: Array  # [] float32, the lane's; 0 unless done


def planning_seats(opponents: Opponents, players: int) -> np.ndarray:
    """[games, players] bool: the seats of one group that the planner plays."""
    everyone, one_each = np.ones((1, players), bool), np.eye(players, dtype=bool)
    return {"self": everyone, "bots": one_each, "both": np.vstack([everyone, one_each])}[opponents]


def observe_lanes(env: Environment, seats: np.ndarray, games: Any) -> Any:
    game, player = np.nonzero(seats)
    return at(
        jax.vmap(jax.vmap(env.observe, (None, 0)), (0, None))(games, jnp.arange(env.players)),
        (game, player),
    )


def play_period(
    planner: Planner, seats: np.ndarray, temperature: float, games: Any, key: Array
) -> tuple[Any, tuple[Period, Array]]:
    """Plans in every lane of one group, plays the period, and replaces the games that ended.

    Beside the record it returns the ticks that the plans simulated.
    """
    env, (game, player) = planner.env, np.nonzero(seats)
    plan_key, restart_key = jax.random.split(key)
    plans = jax.vmap(planner.plan)(
        observe_lanes(env, seats, games), jax.random.split(plan_key, len(game))
    )
    courses = jax.vmap(lambda plan: plan.best)(plans)

    def decide(games: Any, age: Array) -> tuple[Any, tuple[Any, Array, Array, Array]]:
        obs, live = observe_lanes(env, seats, games), ~jax.vmap(env.status)(games)[0][game]
        action, parameter = jax.vmap(planner.due, (0, None))(courses, age)
        by_seat = (
            jnp.zeros(seats.shape, jnp.int32).at[game, player].set(x) for x in (action, parameter)
        )
        games = jax.vmap(lambda *move: _move(env, *move))(games, *by_seat, ~seats)
        return games, (obs, live, action, parameter)

    games, record = lax.scan(decide, games, jnp.arange(planner.period))
    done, _, results = jax.vmap(env.status)(games)
    tasks = planner.domain.names.named
    obs, live, action, parameter = jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), record)
    period = Period(
        obs,
        live,
        action,
        parameter,
        instruction=plans.instruction[jnp.arange(len(game)), plans.chosen],
        tasks=jax.vmap(lambda plan: task_target(plan, tasks, temperature))(plans),
        done=done[game],
        result=results[game, player],
    )
    return select(done, start_games(env, seats, restart_key), games), (
        period,
        plans.ticks.sum(dtype=float),
    )


def start_games(env: Environment, seats: np.ndarray, key: Array) -> Any:
    return jax.vmap(env.init)(jax.random.split(key, len(seats)))


def _move(env: Environment, game: Any, action: Array, parameter: Array, scripted: Array) -> Any:
    for player in range(env.players):
        game = env.command(game, player, action[player], parameter[player])
    return env.advance(game, scripted)


def blank_period(planner: Planner, seats: np.ndarray, games: Any) -> Period:
    """A group's record with nothing in it."""
    lanes = int(seats.sum())
    each, every = jnp.zeros(lanes, jnp.int32), jnp.zeros((lanes, planner.period), jnp.int32)
    obs = jax.tree.map(
        lambda leaf: jnp.zeros((*every.shape, *leaf.shape[1:]), leaf.dtype),
        observe_lanes(planner.env, seats, games),
    )
    tasks = jnp.zeros((lanes, planner.domain.names.named), jnp.float32)
    return Period(obs, every > 0, every, every, each, tasks, each > 0, each.astype(jnp.float32))
