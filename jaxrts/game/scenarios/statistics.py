"""A scenario's statistics as `Rules`, and the checks on them that involve more than one number."""

from collections.abc import Mapping

import jax.numpy as jnp
import numpy as np

from jaxrts.game import rules as standard
from jaxrts.game.grid import FINE
from jaxrts.game.motion import walks_a_step
from jaxrts.game.rules import ARMED, KINDS, UNITS, Rules
from jaxrts.game.scenarios.schema import Statistics

SHORTEST_STRIDE = 4 / FINE  # any less, and rounding to position units changes the speed too much


def make_rules(units: Mapping[str, Statistics], **scalars: float | None) -> Rules:
    """The standard rules with some statistics changed. A scalar that is None stays standard."""
    table = {name: np.array(value) for name, value in standard.standard_rules()._asdict().items()}
    table |= {"attack": np.array(standard.ATTACK), "defence": np.array(standard.DEFENCE)}
    for kind, changes in units.items():
        for name, value in changes.model_dump(exclude_none=True, exclude={"damage"}).items():
            table[name][KINDS.index(kind)] = value
    for name, value in scalars.items():
        if value is not None:
            table[name][...] = value
    attack, defence = tuple(table.pop("attack")), tuple(table.pop("defence"))
    table["damage"] = np.array(standard.damage_matrix(attack, defence))
    for kind, changes in units.items():
        for target, damage in changes.damage.items():
            table["damage"][KINDS.index(kind), KINDS.index(target)] = damage
    return Rules(**{name: jnp.asarray(value) for name, value in table.items()})


def check_statistics(units: Mapping[str, Statistics], step_ticks: int) -> None:
    """Refuses what the simulator would ignore or cut short."""
    ticks = step_ticks / walks_a_step(step_ticks)
    for kind, changes in units.items():
        for name in "range", "reload", "attack", "damage":
            if getattr(changes, name) and KINDS.index(kind) not in ARMED:
                raise ValueError(f"units.{kind}.{name}: a {kind} has no weapon")
        if changes.speed is None:
            continue
        if KINDS.index(kind) not in UNITS:
            raise ValueError(f"units.{kind}.speed: a building cannot move")
        if not SHORTEST_STRIDE <= changes.speed * ticks <= 1:
            raise ValueError(
                f"units.{kind}.speed: with step_ticks = {step_ticks} it must be from "
                f"{SHORTEST_STRIDE / ticks:.3g} to {1 / ticks:.3g} cells a tick, not "
                f"{changes.speed}; a shorter step allows faster units"
            )
