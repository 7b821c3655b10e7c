"""Encoders turn one game's features into one vector."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from jaxrts.game.planning.features import TYPES, Features


class PooledEncoder(nn.Module):
    """Embeds each entity on its own, sums each set, and joins the sums to the scalars."""

    entity_width: int
    width: int
    depth: int
    dtype: Any

    @nn.compact
    def __call__(self, features: Features) -> Array:
        present = features.entity_type >= 0
        entities = nn.Embed(TYPES, self.entity_width, dtype=self.dtype)(
            features.entity_type * present
        )
        entities += nn.Dense(self.entity_width, dtype=self.dtype)(features.entities)
        pooled = jnp.sum(nn.relu(entities) * present[..., None], -2) / 8
        hidden = jnp.concatenate([features.scalars.astype(self.dtype), pooled.ravel()])
        hidden = nn.relu(nn.Dense(self.width, dtype=self.dtype)(hidden))
        for _ in range(self.depth - 1):
            hidden += nn.relu(nn.Dense(self.width, dtype=self.dtype)(hidden))
        return hidden
