"""One round of learning as one pure function: play, store, and update the networks.

Groups of games are spread over devices. Every draw depends on a group's number and not on its
device, so the number of devices changes only the rounding of the summed gradients.
"""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from jax.flatten_util import ravel_pytree
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxrts import compiling
from jaxrts.arrays import at
from jaxrts.nets import NetworkGuide
from jaxrts.train import losses, replay, selfplay, workers
from jaxrts.train.config import OptimizerConfig, PhaseConfig
from jaxrts.train.players import Planner
from jaxrts.train.replay import Replay
from jaxrts.train.targets import value_targets

AXIS = "devices"


class Learner(NamedTuple):
    """What every device holds a copy of."""

    guide: NetworkGuide
    optimizer: Any
    rounds: Array  # played so far in this phase
    key: Array


class Groups(NamedTuple):
    """What is spread over the devices, along the leading axis."""

    number: Array
    games: Any
    replay: Replay


class Recipe(NamedTuple):
    """How a round is played and learnt from. With no `planner.guide`, the learner plays."""

    planner: Planner
    phase: PhaseConfig
    optimizer: OptimizerConfig

    @property
    def seats(self) -> np.ndarray:
        return selfplay.planning_seats(self.phase.opponents, self.planner.env.players)

    def player(self, guide: NetworkGuide) -> Planner:
        return self.planner._replace(guide=self.planner.guide or guide)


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

    learner = Learner(guide, _optimizer(recipe.optimizer).init(guide.params), jnp.int32(0), key)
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
    play_key, learn_key = jax.random.split(jax.random.fold_in(learner.key, learner.rounds))

    def play_group(group: tuple[Array, Any]) -> tuple[Any, Replay]:
        number, games = group
        return play(recipe, learner.guide, games, jax.random.fold_in(play_key, number))

    games_at_once = int(recipe.seats.sum()) * recipe.planner.config.width
    games, new = workers.map_chunks(play_group, (groups.number, groups.games), games_at_once)
    stored = jax.vmap(replay.add, (0, 0, None))(groups.replay, new, learner.rounds)
    groups = Groups(groups.number, games, stored)
    learner, metrics = learn(recipe, learner._replace(rounds=learner.rounds + 1), groups, learn_key)
    return learner, groups, metrics | lax.psum(_count(recipe.seats, new.periods), AXIS)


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


def learn(
    recipe: Recipe, learner: Learner, groups: Groups, key: Array
) -> tuple[Learner, dict[str, Array]]:
    """The round's updates. Returns the metrics of their last tenth."""
    phase, options, env = recipe.phase, recipe.optimizer, recipe.planner.env
    pairs = -(-phase.batch // (2 * phase.groups * int(recipe.seats.sum())))
    batch = 2 * pairs * phase.groups * int(recipe.seats.sum())
    filled = jnp.minimum(learner.rounds, phase.history) * phase.plans
    weights = dict.fromkeys(losses.LOSSES, 1.0) | {"value_loss": options.value_weight}

    def loss(params: Any, samples: replay.Sample) -> tuple[Array, dict[str, Array]]:
        guide = dataclasses.replace(learner.guide, params=params)
        parts = jax.vmap(functools.partial(losses.measure, guide, env, recipe.planner.domain))(
            samples
        )
        sums = {
            name: jnp.stack([jnp.sum(x * w), jnp.sum(w)]).astype(float)
            for name, (x, w) in parts.items()
        }
        return sum(weight * sums[name][0] for name, weight in weights.items()) / batch, sums

    def update(carry: tuple[Any, Any], step: Array) -> tuple[tuple[Any, Any], dict[str, Array]]:
        params, state = carry
        keys = jax.vmap(jax.random.fold_in, (None, 0))(jax.random.fold_in(key, step), groups.number)
        samples = jax.vmap(lambda ring, key: replay.draw(ring, filled, pairs, key))(
            groups.replay, keys
        )
        samples = jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[3:]), samples)
        gradients, sums = jax.grad(loss, has_aux=True)(params, samples)
        flat, unflatten = ravel_pytree(gradients)  # one exchange between devices, not one a layer
        changes, state = _optimizer(options, step / phase.updates).update(
            unflatten(lax.psum(flat, AXIS)), state, params
        )
        return (optax.apply_updates(params, changes), state), sums

    start = learner.guide.params, learner.optimizer
    (params, state), sums = lax.scan(update, start, jnp.arange(phase.updates))
    last = lax.psum(
        jax.tree.map(lambda x: x.sum(0), at(sums, slice(phase.updates * 9 // 10, None))), AXIS
    )
    metrics = {name: total / jnp.maximum(weight, 1) for name, (total, weight) in last.items()}
    return learner._replace(
        guide=dataclasses.replace(learner.guide, params=params), optimizer=state
    ), metrics


def _optimizer(
    options: OptimizerConfig, progress: Array | float = 0.0
) -> optax.GradientTransformation:
    rate = options.learning_rate * (1 - 0.9 * progress)
    return optax.chain(
        optax.clip_by_global_norm(options.clip),
        optax.adamw(rate, weight_decay=options.weight_decay),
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
