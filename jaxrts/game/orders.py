"""Per-unit orders as agents give them: which are legal, and what becomes of the rest."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxrts.arrays import NONE
from jaxrts.game import economy, grid, targets
from jaxrts.game.fog import remembered_building
from jaxrts.game.rules import EMPTY, HALL, MAKER, PEASANT, TOWER, Rules
from jaxrts.game.state import (
    ATTACK,
    BUILD,
    CONTINUE,
    GATHER,
    IDLE,
    MOVE,
    TRAIN,
    Observation,
    Orders,
)


class OrderMasks(NamedTuple):
    """True where legal. An order is legal if its type and its arguments all are."""

    order: Array  # [S, 6] CONTINUE, MOVE, ATTACK, GATHER, BUILD, TRAIN
    enemy: Array  # [S, S] whom each slot can attack
    mine: Array  # [M]
    make: Array  # [S, K] what each slot can build or train, and afford
    site: Array  # [1024] free land, as far as the player knows
    move: Array  # [1024] the cells of the map; ground units stop at the shore


def order_masks(rules: Rules, obs: Observation) -> OrderMasks:
    kind, order = obs.units.kind, obs.units.order
    free = (kind < TOWER) | ((kind != EMPTY) & (order == IDLE))  # a busy building ignores orders
    hurts = jnp.pad(rules.damage > 0, (0, 1))[kind][:, obs.enemies.kind]
    enemy = hurts & (free & (kind < HALL))[:, None]
    make = (kind[:, None] == jnp.array(MAKER)[None]) & (rules.cost <= obs.money)[None]
    make &= (free & (order != BUILD))[:, None]
    mine = (obs.mine_amount > 0) & (obs.own_count[HALL] > 0)
    peasant = kind == PEASANT
    legal = {
        CONTINUE: jnp.ones_like(free),
        MOVE: kind < TOWER,
        ATTACK: enemy.any(1),
        GATHER: peasant & mine.any(),
        BUILD: peasant & make.any(1),
        TRAIN: ~peasant & make.any(1),
    }
    cells, taken = taken_cells(obs)
    occupied = jnp.zeros(grid.CELLS, bool).at[cells].max(taken)
    (x, y), (last_x, last_y) = grid.cell_xy(jnp.arange(grid.CELLS)), grid.cell_xy(obs.extent)
    return OrderMasks(
        order=jnp.stack([legal[index] for index in range(len(legal))], 1),
        enemy=enemy,
        mine=mine,
        make=make,
        site=grid.to_plane(obs.land).reshape(-1) & ~occupied,
        move=(x <= last_x) & (y <= last_y),
    )


def taken_cells(obs: Observation) -> tuple[Array, Array]:
    """The cells of known buildings, sites and mines, and which of the entries count."""
    units, site = obs.units, obs.units.order == BUILD
    own = jnp.where(site, units.goal, grid.cell_of(units.position))
    standing = site | ((units.kind >= TOWER) & (units.kind != EMPTY))
    return (
        jnp.concatenate([own, grid.cell_of(obs.enemies.position), obs.mine_cell]),
        jnp.concatenate([standing, remembered_building(obs.enemies), obs.mine_amount > 0]),
    )


def vet_orders(rules: Rules, obs: Observation, orders: Orders) -> Orders:
    """Drops what is illegal, pays in slot order while the money lasts, and aims idle towers."""
    order, target, cell = (jnp.asarray(field, jnp.int32) for field in orders)
    masks, slot = order_masks(rules, obs), jnp.arange(len(order))

    def holds(mask: Array, index: Array) -> Array:
        inside = (index >= 0) & (index < mask.shape[-1])
        return inside & (mask[index] if mask.ndim == 1 else mask[slot, index])

    makes = holds(masks.make, target)
    arguments = jnp.select(
        [order == MOVE, order == ATTACK, order == GATHER, order == BUILD, order == TRAIN],
        [
            holds(masks.move, cell),
            holds(masks.enemy, target),
            holds(masks.mine, target),
            makes & holds(masks.site, cell),
            makes,
        ],
        False,
    )
    legal = holds(masks.order, order) & arguments
    builds = legal & (order == BUILD)
    same_site = (cell[:, None] == cell[None]) & builds[None] & (slot[None] < slot[:, None])
    legal &= ~(builds & same_site.any(1))

    def pay(money: Array, price: Array) -> tuple[Array, Array]:
        return jnp.where(price <= money, money - price, money), price <= money

    legal &= lax.scan(pay, obs.money, economy.price(rules, order, target) * legal)[1]

    aim = _tower_targets(rules, obs)
    aims = ~legal & (obs.units.kind == TOWER) & (obs.units.order == IDLE) & (aim != NONE)
    return Orders(
        order=jnp.where(legal, order, jnp.where(aims, ATTACK, CONTINUE)),
        target=jnp.where(legal & (order != MOVE), target, jnp.where(aims, aim, 0)),
        cell=jnp.where(legal & ((order == MOVE) | (order == BUILD)), cell, 0),
    )


def _tower_targets(rules: Rules, obs: Observation) -> Array:
    zero = jnp.zeros_like(obs.units.kind)
    wishes = targets.Wishes(
        origin=grid.cell_of(obs.units.position),
        radius2=zero + targets.TOWER_RADIUS2,
        allowed=zero + targets.EVERY_KIND,
        urgent=zero,
        roams=zero != 0,
    )
    return targets.choose_targets(rules, obs.units.kind, wishes, obs.enemies, zero != 0)
