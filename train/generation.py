"""One round of learning as one pure function: play, store, and update the networks.

Groups of games are spread over devices. Every draw depends on a group's number and not on its
device, so the number of devices changes only the rounding of the summed gradients.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxrts import compiling
from jaxrts.arrays import at, select, stack
from jaxrts.nets import NetworkGuide
from jaxrts.train import replay, selfplay, workers
from jaxrts.train.hosts import AXIS
from jaxrts.train.learning import Learner, learn, new_learner
from jaxrts.train.recipe import Recipe
from jaxrts.train.replay import Replay
from jaxrts.train.selfplay import Games
from jaxrts.train.targets import value_targets

Metrics = dict[str, Array]
COUNTS = ("games", "decisions", "games_against_bots", "wins_against_bots", "searched_ticks")


class Groups(NamedTuple):
    """What is spread over the devices, along the leading axis."""

    number: Array
    games: Games
    replay: Replay


@functools.partial(jax.jit, static_argnames="mesh")
def begin(mesh: Mesh, recipe: Recipe, guide: NetworkGuide, key: Array) -> tuple[Learner, Groups]:
    """Fresh games, an empty buffer and a fresh optimizer."""
    phase = recipe.phase
    games_key, key = jax.random.split(key)  # plain arrays, so they can be stored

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
    mesh: Mesh,
    recipes: tuple[Recipe, ...],
    learners: tuple[Learner, ...],
    groups: tuple[Groups, ...],
) -> tuple[tuple[Learner, ...], tuple[Groups, ...], tuple[Metrics, ...]]:
    """Plays a round, adds it to the buffer, and runs the updates, without leaving the devices.

    Each tuple has an entry for every run that advances in this call. They share the first one's
    environment, and on an accelerator are vmapped as far as its chunk size allows.
    """
    compiling.TRACES["demonstrations" if recipes[0].planner.guide else "generation"] += 1
    return _sharded(mesh, _rounds, (P(), P(AXIS), P()))(recipes, learners, groups)


@functools.partial(compiling.jit, static_argnames="mesh")
def relearn(
    mesh: Mesh, recipe: Recipe, learner: Learner, rings: Replay, filled: Array
) -> tuple[Learner, Metrics]:
    """A round's updates on the first `filled` periods of buffers that were filled elsewhere."""

    def updates(
        recipe: Recipe, shared: tuple[Learner, Array], own: tuple[Replay, Array]
    ) -> tuple[Learner, Metrics]:
        (learner, filled), (rings, numbers) = shared, own
        return learn(recipe, learner, rings, filled, _keys(learner, numbers)[:, 1])

    numbers = jnp.arange(recipe.phase.groups)
    return _sharded(mesh, updates, P())(recipe, (learner, filled), (rings, numbers))


def _sharded(mesh: Mesh, function: Callable[..., Any], out_specs: Any) -> Callable[..., Any]:
    # mctx's loops do not declare what varies by device, so that cannot be checked.
    in_specs = P(), P(), P(AXIS)
    return jax.shard_map(
        function, mesh=mesh, in_specs=in_specs, out_specs=out_specs, check_vma=False
    )


def _rounds(
    recipes: tuple[Recipe, ...], learners: tuple[Learner, ...], groups: tuple[Groups, ...]
) -> Any:
    first = recipes[0]
    if len(recipes) == 1:
        return tuple((part,) for part in _round(first, learners[0], groups[0]))

    def one(member: tuple[Any, Any, Any, Learner, Groups]) -> tuple[Learner, Groups, Metrics]:
        config, optimizer, variety, learner, own = member
        recipe = Recipe(first.planner._replace(config=config), first.phase, optimizer, variety)
        return _round(recipe, learner, own)

    options = zip(*((r.planner.config, r.optimizer, r.variety) for r in recipes), strict=True)
    members = tuple(stack(*parts) for parts in (*options, learners, groups))
    # On a CPU they take turns: vmap gains nothing there, and crashes jaxlib 0.10's YNNPACK kernels.
    games = len(groups[0].number) * first.lanes * first.planner.config.width
    results = workers.map_chunks(one, members, max(games, workers.CPU_CHUNK))
    return tuple(tuple(at(part, i) for i in range(len(recipes))) for part in results)


def _keys(learner: Learner, numbers: Array) -> Array:
    """[groups, 2] for this round's play and for its updates."""
    key = jax.random.fold_in(learner.key, learner.rounds)
    return jax.vmap(lambda number: jax.random.split(jax.random.fold_in(key, number)))(numbers)


def _round(recipe: Recipe, learner: Learner, groups: Groups) -> tuple[Learner, Groups, Metrics]:
    keys = _keys(learner, groups.number)
    games, new, searched = workers.map_chunks(
        lambda group: play(recipe, learner.guide, *group),
        (groups.games, keys[:, 0]),
        recipe.lanes * recipe.planner.config.width,
    )
    rings = jax.vmap(replay.add, (0, 0, None))(groups.replay, new, learner.rounds)
    filled = jnp.minimum(learner.rounds + 1, recipe.phase.history) * recipe.phase.plans
    learner, metrics = learn(recipe, learner, rings, filled, keys[:, 1])
    counts = lax.psum(_count(recipe.seats, new.periods) | {"searched_ticks": searched.sum()}, AXIS)
    return learner, Groups(groups.number, games, rings), metrics | counts


def play(
    recipe: Recipe, guide: NetworkGuide, games: Games, key: Array
) -> tuple[Games, Replay, Array]:
    """One group's round with its value targets, and the ticks that its searches simulated."""
    env, seats, options = recipe.planner.env, recipe.seats, recipe.optimizer

    def period(games: Games, key: Array) -> tuple[Games, Any]:
        games, record = recipe.play_period(guide, games)
        done = jax.vmap(env.status)(games.state)[0]
        return select(done, selfplay.start_games(env, seats, key), games), record

    games, record = lax.scan(period, games, jax.random.split(key, recipe.phase.plans))
    periods, searched = record
    next_obs = jax.tree.map(
        lambda earlier, last: jnp.concatenate([earlier[1:, :, 0], last[None]]),
        periods.obs,
        selfplay.observe_lanes(env, seats, games.state),
    )
    values = jax.vmap(jax.vmap(functools.partial(guide.value, env)))(next_obs)
    targets = jax.vmap(value_targets, (1, 1, 1, None), 1)
    new = Replay(periods, targets(periods.done, periods.result, values, options.trace_decay))
    return games, new, searched.sum()


def _count(seats: np.ndarray, periods: selfplay.Period) -> Metrics:
    """The games that ended and the live decisions recorded. Lanes are the last axis of `done`."""
    game, _ = np.nonzero(seats)
    first_lane = np.diff(game, prepend=-1)[None, None] > 0
    against_bot = np.any(~seats[game], 1).reshape(1, 1, -1)
    return {
        "games": jnp.sum(periods.done & first_lane),
        "decisions": jnp.sum(periods.live),
        "games_against_bots": jnp.sum(periods.done & against_bot),
        "wins_against_bots": jnp.sum((periods.result > 0) & against_bot),
    }
