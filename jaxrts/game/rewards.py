"""Rewards for a two-player game: the outcome, and optional shaping."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxrts.arrays import lookup
from jaxrts.game import economy, views
from jaxrts.game.rules import Rules
from jaxrts.game.state import State


class Shaping(NamedTuple):
    """What a player gains for each unit by which its lead grows. The default is no shaping.

    Leads are read from the true state, so a shaped reward tells a little of what the fog hides.
    """

    material: Array | float = 0.0  # the price of its entities, each scaled by its health
    money: Array | float = 0.0  # in the bank, or paid for what is still being made
    explored: Array | float = 0.0  # cells


NO_SHAPING = Shaping()


def reward(rules: Rules, before: State, after: State, shaping: Shaping = NO_SHAPING) -> Array:
    """[2] float32, summing to 0: 1 and -1 on the step that decides the game, plus the shaping."""
    gain = _potential(rules, after, shaping) - _potential(rules, before, shaping)
    return after.outcome - before.outcome + (gain - gain[::-1])


def _potential(rules: Rules, state: State, shaping: Shaping) -> Array:
    units = state.units
    material = jnp.sum(lookup(rules.cost, units.kind) * views.health(rules, units), 1)
    money = state.money + jnp.sum(economy.price(rules, units.order, units.target), 1)
    explored = jnp.sum(lax.population_count(state.knowledge.explored), 1)
    return shaping.material * material + shaping.money * money + shaping.explored * explored
