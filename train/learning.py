"""The updates of one round: Optax steps on draws from the replay buffer, summed over devices."""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from jax.flatten_util import ravel_pytree

from jaxrts.nets import NetworkGuide
from jaxrts.train import losses, replay
from jaxrts.train.config import OptimizerConfig
from jaxrts.train.hosts import AXIS
from jaxrts.train.recipe import Recipe


class Learner(NamedTuple):
    """What every device holds a copy of."""

    guide: NetworkGuide
    optimizer: Any  # its state, for the weights as one vector, which is faster
    rounds: Array  # played so far in this phase
    key: Array


def new_learner(guide: NetworkGuide, options: OptimizerConfig, key: Array) -> Learner:
    return Learner(
        guide, _optimizer(options).init(ravel_pytree(guide.params)[0]), jnp.int32(0), key
    )


def learn(
    recipe: Recipe, learner: Learner, rings: replay.Replay, keys: Array
) -> tuple[Learner, dict[str, Array]]:
    """Learns from this device's groups, with a key for each. Metrics are of the last tenth."""
    phase, options, planner = recipe.phase, recipe.optimizer, recipe.planner
    lanes = phase.groups * recipe.lanes
    pairs = -(-phase.batch // (2 * lanes))
    filled = jnp.minimum(learner.rounds, phase.history) * phase.plans
    weights = dict.fromkeys(losses.LOSSES, 1.0) | {"value_loss": options.value_weight}
    start, unflatten = ravel_pytree(learner.guide.params)

    def guide_of(vector: Array) -> NetworkGuide:
        return dataclasses.replace(learner.guide, params=unflatten(vector))

    def loss(guide: NetworkGuide, samples: replay.Sample) -> tuple[Any, dict[str, Array]]:
        parts = jax.vmap(functools.partial(losses.measure, guide, planner.env, planner.domain))(
            samples
        )
        sums = {name: jnp.stack([x * w, w], dtype=float).sum(1) for name, (x, w) in parts.items()}
        total = sum(weight * sums[name][0] for name, weight in weights.items())
        return total / (2 * pairs * lanes), sums

    def update(carry: tuple[Array, Any], step: Array) -> tuple[Any, dict[str, Array]]:
        vector, state = carry

        def draw(ring: replay.Replay, key: Array) -> replay.Sample:
            return replay.draw(ring, filled, pairs, jax.random.fold_in(key, step))

        samples = jax.tree.map(lambda leaf: lax.collapse(leaf, 0, 3), jax.vmap(draw)(rings, keys))
        gradients, sums = jax.grad(loss, has_aux=True)(guide_of(vector), samples)
        gradient = lax.psum(ravel_pytree(gradients)[0], AXIS)
        change, state = _optimizer(options, step / phase.updates).update(gradient, state, vector)
        return (vector + change, state), sums

    (vector, state), sums = lax.scan(update, (start, learner.optimizer), jnp.arange(phase.updates))
    last = lax.psum({name: x[phase.updates * 9 // 10 :].sum(0) for name, x in sums.items()}, AXIS)
    metrics = {name: total / jnp.maximum(weight, 1) for name, (total, weight) in last.items()}
    return learner._replace(guide=guide_of(vector), optimizer=state), metrics


def _optimizer(
    options: OptimizerConfig, progress: Array | float = 0.0
) -> optax.GradientTransformation:
    rate = options.learning_rate * (1 - 0.9 * progress)
    return optax.chain(
        optax.clip_by_global_norm(options.clip),
        optax.adamw(rate, weight_decay=options.weight_decay),
    )
