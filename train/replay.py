"""The replay buffer of one group of games: a ring of whole rounds, on the device."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxrts.arrays import at
from jaxrts.train.selfplay import Period


class Replay(NamedTuple):
    """Axes: C periods, oldest overwritten first, and L lanes."""

    periods: Period  # [C, L, ...]
    value: Array  # [C, L] float32 targets


class Sample(NamedTuple):
    """One recorded decision."""

    obs: Any
    live: Array
    age: Array  # decisions since the plan was made
    instruction: Array
    action: Array
    parameter: Array
    tasks: Array  # [N], meant for age 0
    value: Array


def add(replay: Replay, new: Replay, rounds: Array) -> Replay:
    """Stores one more round, after `rounds` earlier ones."""
    start = rounds * len(new.value) % len(replay.value)
    return jax.tree.map(
        lambda ring, part: lax.dynamic_update_slice_in_dim(ring, part, start, 0), replay, new
    )


def draw(replay: Replay, filled: Array, pairs: int, key: Array) -> Sample:
    """[L, 2 x pairs] decisions from the first `filled` periods.

    Half of them open a period, since only those teach the coach; the rest are spread evenly over
    the later ones. The networks are told the age, so this biases none of their answers.
    """
    _, lanes, decisions = replay.periods.live.shape
    numbers = jax.random.bits(key, (lanes, 2 * pairs), jnp.uint32)
    period = ((numbers >> 10) % filled.astype(jnp.uint32)).astype(jnp.int32)
    later = 1 + ((numbers & 1023) * (decisions - 1) >> 10).astype(jnp.int32)
    age = jnp.minimum(later, decisions - 1) * (jnp.arange(2 * pairs) % 2)[None]
    return look_up(replay, (period, jnp.arange(lanes)[:, None]), age)


def look_up(replay: Replay, where: tuple[Any, ...], age: Any) -> Sample:
    """The decisions of these ages in the periods at `where`."""
    periods = replay.periods
    obs, live, action, parameter = at(periods[:4], (*where, age))
    instruction, tasks, value = at((periods.instruction, periods.tasks, replay.value), where)
    return Sample(obs, live, age, instruction, action, parameter, tasks, value)
