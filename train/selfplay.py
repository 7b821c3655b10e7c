"""Playing with the planner and recording it. Scripted demonstrations are this too, with no search.

A *group* is a few games whose planning seats are fixed, so that no search is run for a seat that a
bot plays. Each planning seat is a *lane*. Axes: L lanes, D decisions in a period, N named tasks.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts.arrays import at
from jaxrts.search import Environment, Plan
from jaxrts.train.config import Opponents, Variety
from jaxrts.train.personas import in_persona
from jaxrts.train.players import Planner
from jaxrts.train.targets import task_target


class Games(NamedTuple):
    """One game in progress, or several along leading axes."""

    state: Any
    key: Array  # [2] uint32, a key as plain numbers: every draw of the game comes from it
    plans: Array  # [] periods played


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


def observe_lanes(env: Environment, seats: np.ndarray, states: Any) -> Any:
    game, player = np.nonzero(seats)
    return at(
        jax.vmap(jax.vmap(env.observe, (None, 0)), (0, None))(states, jnp.arange(env.players)),
        (game, player),
    )


def play_period(
    planner: Planner, variety: Variety, seats: np.ndarray, temperature: float, games: Games
) -> tuple[Games, tuple[Period, Array]]:
    """Plans in every lane of one group, and plays the period.

    Beside the record it returns the ticks that the plans simulated.
    """
    env, (game, player) = planner.env, np.nonzero(seats)

    def plan(obs: Any, key: Array, player: Array, plans: Array) -> Plan:
        lane_key = jax.random.fold_in(jax.random.wrap_key_data(key), player)
        persona_key, plan_key = jax.random.split(lane_key)
        coach = in_persona(planner, variety, persona_key, plans)
        return coach.plan(obs, jax.random.fold_in(plan_key, plans))

    seen = observe_lanes(env, seats, games.state)
    plans = jax.vmap(plan)(seen, games.key[game], jnp.asarray(player), games.plans[game])
    courses = jax.vmap(lambda plan: plan.best)(plans)

    def decide(states: Any, age: Array) -> tuple[Any, tuple[Any, Array, Array, Array]]:
        obs, live = observe_lanes(env, seats, states), ~jax.vmap(env.status)(states)[0][game]
        action, parameter = jax.vmap(planner.due, (0, None))(courses, age)
        by_seat = (
            jnp.zeros(seats.shape, jnp.int32).at[game, player].set(x) for x in (action, parameter)
        )
        states = jax.vmap(lambda *move: _move(env, *move))(states, *by_seat, ~seats)
        return states, (obs, live, action, parameter)

    states, record = lax.scan(decide, games.state, jnp.arange(planner.period))
    done, _, results = jax.vmap(env.status)(states)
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
    return Games(states, games.key, games.plans + 1), (period, plans.ticks.sum(dtype=float))


def start_game(env: Environment, key: Array) -> Games:
    init_key, play_key = jax.random.split(key)
    return Games(env.init(init_key), jax.random.key_data(play_key), jnp.int32(0))


def start_games(env: Environment, seats: np.ndarray, key: Array) -> Games:
    """One group."""
    return jax.vmap(lambda key: start_game(env, key))(jax.random.split(key, len(seats)))


def _move(env: Environment, game: Any, action: Array, parameter: Array, scripted: Array) -> Any:
    for player in range(env.players):
        game = env.command(game, player, action[player], parameter[player])
    return env.advance(game, scripted)


def blank_period(planner: Planner, seats: np.ndarray, games: Games) -> Period:
    """A group's record with nothing in it."""
    lanes = int(seats.sum())
    each, every = jnp.zeros(lanes, jnp.int32), jnp.zeros((lanes, planner.period), jnp.int32)
    obs = jax.tree.map(
        lambda leaf: jnp.zeros((*every.shape, *leaf.shape[1:]), leaf.dtype),
        observe_lanes(planner.env, seats, games.state),
    )
    tasks = jnp.zeros((lanes, planner.domain.names.named), jnp.float32)
    return Period(obs, every > 0, every, every, each, tasks, each > 0, each.astype(jnp.float32))
