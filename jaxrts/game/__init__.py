"""A simplified MiniRTS as pure functions of arrays."""

from jaxrts.game.commands import ACTIONS, Command
from jaxrts.game.core import Action, Game
from jaxrts.game.rules import KINDS, Rules, standard_rules
from jaxrts.game.state import Observation, Orders, Standing, State, no_orders

__all__ = [
    "ACTIONS",
    "KINDS",
    "Action",
    "Command",
    "Game",
    "Observation",
    "Orders",
    "Rules",
    "Standing",
    "State",
    "no_orders",
    "standard_rules",
]
