"""One round of learning as one pure function: play, store, and update the networks.

Groups of games are spread over devices. Every draw depends on a group's number and not on its
device, so the number of devices changes only the rounding of the summed gradients.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxrts import compiling
from jaxrts.nets import NetworkGuide
from jaxrts.train import replay, selfplay, workers
from jaxrts.train.learning import AXIS, Learner, learn, new_learner
from jaxrts.train.recipe import Recipe
from jaxrts.train.replay import Replay
from jaxrts.train.targets import value_targets


class Groups(NamedTuple):
    """What is spread over the devices, along the leading axis."""

    number: Array
    games: Any
    replay: Replay


def make_mesh(groups: int) -> Mesh:
    """As many local devices as divide the groups evenly."""
    devices = jax.local_devices()
    count = max(n for n in range(1, len(devices) + 1) if groups % n == 0)
    return Mesh(np.array(devices[:count]), (AXIS,))


def replicate(mesh: Mesh, tree: Any) -> Any:
    return jax.device_put(tree, NamedSharding(mesh, P()))


@functools.partial(jax.jit, static_argnames="mesh")
def begin(mesh: Mesh, recipe: Recipe, guide: NetworkGuide, key: Array) -> tuple[Learner, Groups]:
    """Fresh games, an empty buffer and a fresh optimizer."""
    phase, (games_key, key) = recipe.phase, jax.random.split(key)

    def group(number: Array) -> Groups:
        games = selfplay.start_games(
            recipe.planner.env, recipe.seats, jax.random.fold_in(games_key, number)
        )
        period = selfplay.blank_period(recipe.planner, recipe.seats, games)
        empty = jax.tree.map(
            lambda leaf: jnp.zeros((phase.history * phase.plans, *leaf.shape), leaf.dtype),
            Replay(period, period.result),
        )
        return Groups(number, games, empty)

    learner = new_learner(guide, recipe.optimizer, key)
    groups = jax.vmap(group)(jnp.arange(phase.groups))
    shardings = NamedSharding(mesh, P()), NamedSharding(mesh, P(AXIS))
    return lax.with_sharding_constraint((learner, groups), shardings)


@functools.partial(compiling.jit, static_argnames="mesh", donate_argnames="groups")
def generation(
    mesh: Mesh, recipe: Recipe, learner: Learner, groups: Groups
) -> tuple[Learner, Groups, dict[str, Array]]:
    """Plays a round, adds it to the buffer, and runs the updates, without leaving the devices."""
    return jax.shard_map(
        _round,
        mesh=mesh,
        in_specs=(P(), P(), P(AXIS)),
        out_specs=(P(), P(AXIS), P()),
        check_vma=False,  # mctx's loops do not declare what varies by device
    )(recipe, learner, groups)


def _round(
    recipe: Recipe, learner: Learner, groups: Groups
) -> tuple[Learner, Groups, dict[str, Array]]:
    round_key = jax.random.fold_in(learner.key, learner.rounds)
    keys = jax.vmap(lambda number: jax.random.split(jax.random.fold_in(round_key, number)))(
        groups.number
    )
    games, new = workers.map_chunks(
        lambda group: play(recipe, learner.guide, *group),
        (groups.games, keys[:, 0]),
        recipe.lanes * recipe.planner.config.width,
    )
    rings = jax.vmap(replay.add, (0, 0, None))(groups.replay, new, learner.rounds)
    learner, metrics = learn(recipe, learner._replace(rounds=learner.rounds + 1), rings, keys[:, 1])
    counts = lax.psum(_count(recipe.seats, new.periods), AXIS)
    return learner, Groups(groups.number, games, rings), metrics | counts


def play(recipe: Recipe, guide: NetworkGuide, games: Any, key: Array) -> tuple[Any, Replay]:
    """One group's round, with its value targets."""
    env, seats, options = recipe.planner.env, recipe.seats, recipe.optimizer
    period = functools.partial(
        selfplay.play_period, recipe.player(guide), seats, options.temperature
    )
    games, periods = lax.scan(period, games, jax.random.split(key, recipe.phase.plans))
    next_obs = jax.tree.map(
        lambda earlier, last: jnp.concatenate([earlier[1:, :, 0], last[None]]),
        periods.obs,
        selfplay.observe_lanes(env, seats, games),
    )
    values = jax.vmap(jax.vmap(functools.partial(guide.value, env)))(next_obs)
    targets = jax.vmap(value_targets, (1, 1, 1, None), 1)
    return games, Replay(
        periods, targets(periods.done, periods.result, values, options.trace_decay)
    )


def _count(seats: np.ndarray, periods: selfplay.Period) -> dict[str, Array]:
    """The games that ended and the live decisions recorded. Lanes are the last axis of `done`."""
    game, _ = np.nonzero(seats)
    first_lane = np.diff(game, prepend=-1)[None, None] > 0
    against_bot = ~seats.all(1)[game][None, None]
    return {
        "games": jnp.sum(periods.done & first_lane),
        "decisions": jnp.sum(periods.live),
        "games_against_bots": jnp.sum(periods.done & against_bot),
        "wins_against_bots": jnp.sum((periods.result > 0) & against_bot),
    }
