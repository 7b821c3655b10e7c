"""Which enemy each entity should attack: the one rule behind bots, commands and towers."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrts.arrays import FAR, NONE, lookup
from jaxrts.game import grid
from jaxrts.game.rules import (
    ARCHER,
    CATAPULT,
    CAVALRY,
    DRAGON,
    EMPTY,
    HALL,
    PEASANT,
    SPEARMAN,
    SWORDMAN,
    TOWER,
    Rules,
)
from jaxrts.game.state import Enemies

INTRUDER = 1 << 14  # a bit beside the kinds' bits: an enemy near the player's base
EVERY_KIND = (1 << EMPTY) - 1
TOWER_RADIUS2 = 24  # a tower looks for enemies closer than 5

_RANGED = (DRAGON, TOWER, ARCHER, CATAPULT, CAVALRY, SWORDMAN, SPEARMAN, PEASANT)
_PREFERENCE = (  # by attacker, most preferred first; then the hall, then whatever is left
    (SWORDMAN, SPEARMAN, CAVALRY, DRAGON, ARCHER, CATAPULT, TOWER, PEASANT),
    (CAVALRY, TOWER, ARCHER, CATAPULT, SPEARMAN, SWORDMAN, PEASANT),
    (SPEARMAN, TOWER, ARCHER, CATAPULT, SWORDMAN, CAVALRY, PEASANT),
    (SWORDMAN, TOWER, ARCHER, CATAPULT, CAVALRY, SPEARMAN, PEASANT),
    _RANGED,
    _RANGED,
    (TOWER,),
    _RANGED,
)
_HALL_RANK, _LAST_RANK = 8, 9
_RANKS = np.array(  # four bits for each armed kind of target
    [
        sum((order.index(k) if k in order else _LAST_RANK) << 4 * k for k in range(HALL))
        for order in _PREFERENCE
    ],
    np.uint32,
)


class Wishes(NamedTuple):
    """[S] what each entity is looking for. Masks have a bit for each kind."""

    origin: Array  # the cell that distances are measured from
    radius2: Array  # the squared distance within which an enemy is near
    allowed: Array  # mask of the kinds to attack at all
    urgent: Array  # mask of the kinds, and INTRUDER, to attack first and at any distance
    roams: Array  # bool: with nothing near or urgent, attack whatever is known


def choose_targets(
    rules: Rules, kind: Array, wishes: Wishes, enemies: Enemies, intruder: Array
) -> Array:
    """[S] an enemy slot for each entity, or NONE.

    Urgent enemies come first, then near ones in sight, then the rest. Within each, the original's
    preference by kind decides, and then the fewest hit points, which makes an army focus its fire.
    """
    hurts = jnp.sum((rules.damage[:HALL] > 0) << jnp.arange(EMPTY)[None], 1)
    allowed = wishes.allowed & lookup(hurts, kind)
    ranks = lookup(jnp.asarray(_RANKS), kind)

    bit = (1 << enemies.kind)[:, None]  # pairs are [enemy, own] from here on
    flags = bit | jnp.where(intruder, INTRUDER, 0)[:, None]
    distance2 = grid.distance2(grid.cell_of(enemies.position)[:, None], wishes.origin[None])
    near = (distance2 <= wishes.radius2[None]) & enemies.visible[:, None]
    tier = jnp.where(flags & wishes.urgent[None] != 0, 0, jnp.where(near, 1 << 28, 2 << 28))
    armed = jnp.where(enemies.kind < HALL, 15, 0)[:, None]
    shift = (4 * (enemies.kind & 7)).astype(jnp.uint32)[:, None]
    rank = (ranks[None] >> shift).astype(jnp.int32) & armed
    building_rank = jnp.where(enemies.kind == HALL, _HALL_RANK, _LAST_RANK) * (enemies.kind >= HALL)
    own_part = (building_rank << 24) | (jnp.minimum(enemies.hp, 255) << 16) | jnp.arange(len(kind))
    key = tier | (rank << 24) | (distance2 >> 3 << 8) | own_part[:, None]
    best = jnp.min(jnp.where(bit & allowed[None] != 0, key, FAR), 0)
    return jnp.where(best < jnp.where(wishes.roams, FAR, 2 << 28), best & 255, NONE)
