"""Between the game's records and the plain arrays of Gymnasium's spaces, for one player.

A codec is hashable and holds no arrays, so environments that are alike share a compilation.
"""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces
from jax import Array

from jaxrts.game import ACTIONS, KINDS, Action, Command, Game, Observation, Orders, grid, views
from jaxrts.game.commands import parameter_names
from jaxrts.game.hunt import HUNT_ACTIONS, Hunt
from jaxrts.game.state import TRAIN

OBSERVATIONS = ("entities", "planes", "pixels")
CONTROLS = ("commands", "orders")


@dataclasses.dataclass(frozen=True)
class GameCodec:
    observation: str
    controls: str
    slots: int
    size: int  # of the map
    scale: int

    def action_space(self) -> spaces.Space[Any]:
        if self.controls == "commands":
            return spaces.Discrete(len(ACTIONS) * len(parameter_names(self.slots)))
        row = TRAIN + 1, max(self.slots, len(KINDS)), grid.CELLS
        return spaces.MultiDiscrete(np.tile(row, (self.slots, 1)))

    def decode(self, action: Array) -> Action:
        if self.controls == "commands":
            return Command(*jnp.divmod(action, len(parameter_names(self.slots))))
        return Orders(*action.T)

    def encode(self, game: Game, obs: Observation) -> dict[str, Array]:
        rules, frame = game.rules, views.Frame(self.size)
        if self.observation == "entities":
            seen = views.entities(rules, obs)
        elif self.observation == "planes":
            seen = views.planes(rules, obs, frame)
        else:
            seen = views.pixels(rules, obs, frame, self.scale)
        if self.controls == "commands":
            actions, parameters = game.command_masks(obs)
            masks = {"action": (actions[:, None] & parameters).reshape(-1)}
        else:
            masks = game.order_masks(obs)._asdict()
        flags = {f"{name}_mask": mask.astype(jnp.int8) for name, mask in masks.items()}
        return {"observation": seen, "scalars": views.scalars(rules, obs), **flags}


@dataclasses.dataclass(frozen=True)
class HuntCodec:
    observation: str
    centred: bool
    scale: int

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(len(HUNT_ACTIONS))

    def decode(self, action: Array) -> Array:
        return action

    def encode(self, hunt: Hunt, obs: Observation) -> Array:
        if self.observation == "entities":
            return hunt.vector(obs)
        rules, frame = hunt.game.rules, hunt.frame(obs, self.centred)
        if self.observation == "planes":
            return views.planes(rules, obs, frame, kinds=False)
        return views.pixels(rules, obs, frame, self.scale)


def space_of(encoded: Any) -> spaces.Space[Any]:
    """The space of what `encode` gives, from its shapes and types."""
    if isinstance(encoded, dict):
        return spaces.Dict({name: space_of(part) for name, part in encoded.items()})
    assert isinstance(encoded, jax.ShapeDtypeStruct)
    if encoded.dtype == np.int8:
        return spaces.MultiBinary(encoded.shape if len(encoded.shape) > 1 else encoded.shape[0])
    if encoded.dtype == np.uint8:
        return spaces.Box(0, 255, encoded.shape, np.uint8)
    return spaces.Box(-1, 1, encoded.shape, np.float32)
