"""The updates of one round: Optax steps on draws from the replay buffer, summed over devices."""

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
from jaxrts.train.library import draw_wordings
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
    recipe: Recipe, learner: Learner, rings: replay.Replay, filled: Array, keys: Array
) -> tuple[Learner, dict[str, Array]]:
    """Learns from the first `filled` periods of this device's rings, with a key for each ring.

    Metrics are of the last tenth of the updates.
    """
    phase, options = recipe.phase, recipe.optimizer
    lanes = phase.groups * rings.value.shape[-1]
    pairs = -(-phase.batch // (2 * lanes))
    weights = dict.fromkeys(losses.POLICY_LOSSES, 1.0) | {"value_loss": options.value_weight}
    start, unflatten = ravel_pytree(learner.guide.params)
    guide_of = functools.partial(NetworkGuide.of, learner.guide.networks)

    def loss(params: Any, samples: replay.Sample, key: Array) -> tuple[Any, dict[str, Array]]:
        sums = totals(recipe, guide_of(params), samples, key)
        total = sum(weight * sums[name][0] for name, weight in weights.items())
        return total / (2 * pairs * lanes), sums

    def update(carry: tuple[Array, Any], step: Array) -> tuple[Any, dict[str, Array]]:
        vector, state = carry

        def draw(ring: replay.Replay, key: Array) -> replay.Sample:
            return replay.draw(ring, filled, pairs, jax.random.fold_in(key, step))

        samples = jax.tree.map(lambda leaf: lax.collapse(leaf, 0, 3), jax.vmap(draw)(rings, keys))
        # Every device draws the same negatives. The keys of the rounds are the small numbers.
        shared = jax.random.fold_in(learner.key, ~(learner.rounds * phase.updates + step))
        gradients, sums = jax.grad(loss, has_aux=True)(unflatten(vector), samples, shared)
        gradient = lax.psum(ravel_pytree(gradients)[0], AXIS)
        change, state = _optimizer(options, step / phase.updates).update(gradient, state, vector)
        return (vector + change, state), sums

    (vector, state), sums = lax.scan(update, (start, learner.optimizer), jnp.arange(phase.updates))
    last = lax.psum({name: x[phase.updates * 9 // 10 :].sum(0) for name, x in sums.items()}, AXIS)
    return Learner(guide_of(unflatten(vector)), state, learner.rounds + 1, learner.key), means(last)


def totals(
    recipe: Recipe, guide: NetworkGuide, samples: replay.Sample, key: Array
) -> dict[str, Array]:
    """[2] for each loss and accuracy: its weighted sum over the samples, and their weight."""
    env, domain, options = recipe.planner.env, recipe.planner.domain, recipe.optimizer
    negatives = draw_wordings(domain, options.negatives, key)
    measure = functools.partial(losses.measure, guide, env, domain, options, negatives)
    parts = jax.vmap(measure)(samples)
    return {name: jnp.stack([x * w, w], dtype=float).sum(1) for name, (x, w) in parts.items()}


def means(sums: dict[str, Array]) -> dict[str, Array]:
    return {name: total / jnp.maximum(weight, 1) for name, (total, weight) in sums.items()}


def _optimizer(
    options: OptimizerConfig, progress: Array | float = 0.0
) -> optax.GradientTransformation:
    rate = options.learning_rate * (1 - 0.9 * progress)
    return optax.chain(
        optax.clip_by_global_norm(options.clip),
        optax.adamw(rate, weight_decay=options.weight_decay),
    )
