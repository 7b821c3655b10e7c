"""Money and what it buys: paying for orders, mining, and the birth and death of entities.

Each function but `share_out` works on one player.
"""

import jax
import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import NONE, lookup, pick, rank
from jaxrts.game import grid
from jaxrts.game.rules import EMPTY, HALL, Rules
from jaxrts.game.state import (
    BUILD,
    CONTINUE,
    GATHER,
    IDLE,
    RETURN,
    TRAIN,
    Orders,
    Units,
    fresh_units,
)


def is_making(order: Array) -> Array:
    return (order == BUILD) | (order == TRAIN)


def is_mining(order: Array) -> Array:
    return (order == GATHER) | (order == RETURN)


def price(rules: Rules, order: Array, target: Array) -> Array:
    """What each order costs, or has cost."""
    return lookup(rules.cost, jnp.where(is_making(order), target, EMPTY))


def is_new(units: Units, orders: Orders) -> Array:
    """Repeating an order to gather or build changes nothing."""
    same_mine = (orders.order == GATHER) & is_mining(units.order)
    same_site = (orders.order == BUILD) & (units.order == BUILD) & (orders.cell == units.goal)
    repeated = (same_mine | same_site) & (orders.target == units.target)
    return (orders.order != CONTINUE) & ~repeated


def start_orders(rules: Rules, units: Units, money: Array, orders: Orders) -> tuple[Units, Array]:
    """Starts legal orders: pays for them, and refunds the sites that they abandon."""
    new = is_new(units, orders)
    bill = price(rules, orders.order, orders.target) - price(rules, units.order, units.target)
    goal = jnp.where(orders.order == TRAIN, grid.cell_of(units.position), orders.cell)
    units = units._replace(
        order=jnp.where(new, orders.order, units.order),
        target=jnp.where(new, orders.target, units.target),
        goal=jnp.where(new, goal, units.goal),
        work=jnp.where(new, 0, units.work),
    )
    return units, money - jnp.sum(jnp.where(new, bill, 0))


def nearest_halls(units: Units, mine_cell: Array) -> Array:
    """[M] (squared distance << 10) | cell of the hall nearest each mine, or NONE without one."""
    cell = grid.cell_of(units.position)[None]
    key = (grid.distance2(mine_cell[:, None], cell) << 10) | cell
    return pick(key, (units.kind == HALL)[None], 30)


def by_mine(units: Units, values: Array, mines: int) -> Array:
    """[M] sums `values` over the peasants that work each mine."""
    mine = jnp.where(is_mining(units.order), units.target, NONE)
    return jnp.sum(jnp.where(mine[None] == jnp.arange(mines)[:, None], values[None], 0), 1)


def share_out(amount: Array, claimed: Array) -> Array:
    """[2, M] what each player gets of its claims. A mine that runs out is halved between them."""
    return jnp.minimum(claimed, jnp.maximum(amount[None] - claimed[::-1], amount[None] >> 1))


def turn_over(rules: Rules, units: Units, reserved: Array, tick: Array) -> tuple[Units, Array]:
    """Clears the dead and places what is finished. Returns the units and the refund.

    A slot is `reserved` while the enemy remembers a building in it. Whatever finds no slot, or
    loses its maker, is refunded. Slots are handed out from a point that moves with the clock, so
    that a slot's number does not tell the enemy how many are in use.
    """
    alive, making = units.hp > 0, is_making(units.order)
    finished = alive & making & (units.work >= lookup(rules.make_ticks, units.target))
    free = (units.kind == EMPTY) & ~reserved
    room, queue = jnp.sum(free), rank(finished)
    turn = rank(free) + (tick * 7919 >> 4) % jnp.maximum(room, 1)
    turn = jnp.where(free, jnp.where(turn >= room, turn - room, turn), -1)
    product = jnp.where(finished, ((units.target + 1) << 10) | units.goal, 0)
    born = jnp.max(jnp.where(queue[:, None] == turn[None], product[:, None], 0), 0)
    kind = jnp.where(born > 0, (born >> 10) - 1, EMPTY)
    newcomers = fresh_units(kind, grid.centre(born), lookup(rules.hp, kind))

    lost = (making & ~alive) | (finished & (queue >= room))
    refund = jnp.sum(jnp.where(lost, price(rules, units.order, units.target), 0))
    units = units._replace(order=jnp.where(finished, IDLE, units.order))
    return jax.tree.map(lambda old, new: jnp.where(alive, old, new), units, newcomers), refund
