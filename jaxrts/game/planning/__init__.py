"""The game as planners and networks meet it: beliefs, facts, features and rules of thumb."""

from jaxrts.game.planning.environment import MiniRTS, World
from jaxrts.game.planning.features import Features

__all__ = ["Features", "MiniRTS", "World"]
