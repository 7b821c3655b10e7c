"""The steps between two decisions: walking, working and fighting, for both players at once.

Arrays here are [2, S]. Every entity acts on the same state, and the effects are then applied
together, so neither a seat nor a slot moves first. A shot flies for one step, so its victim still
acts once more; shots that are in the air at a decision land just before it.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxrts.arrays import lookup, sum_and_max_at, take
from jaxrts.game import grid
from jaxrts.game.economy import is_making
from jaxrts.game.grid import FINE, POSITION_BITS
from jaxrts.game.paths import Paths, steer
from jaxrts.game.rules import DRAGON, EMPTY, HALL, MIN_RELOAD, TOWER, Rules
from jaxrts.game.state import ATTACK, GATHER, IDLE, MOVE, RETURN, Units

SLACK = 2  # position units by which a walker oversteps, so that rounding leaves it within reach
DAMAGE_BITS = 22
WALK_TICKS = 13  # a longer step walks in parts, since a route is good for one cell at a time


class Duties(NamedTuple):
    """What stays the same from one decision to the next, looked up once."""

    goal: Array  # the position of the mine, the site or the end of the move
    depot: Array  # the position of the hall that takes the load
    dig_ticks: Array
    hidden: Array  # bool: out of the enemy's sight
    ruin: Array  # for a free slot, the position that the enemy remembers it at; otherwise 0


class _Traits(NamedTuple):
    stride: Array  # position units in one part of a step
    reach: Array  # of the weapon, in position units
    reload: Array
    memory: Array  # `Duties.ruin`, and `Duties.hidden` in bit 30
    slot: Array
    enemy_row: Array  # where the enemy's slots begin, once both players' are laid end to end


class _Carry(NamedTuple):
    units: Units
    shown: Array  # `_show(units)`; carried, or XLA would compute it inside the gather, unvectorised
    incoming: Array  # the damage of the shots in the air
    delivered: Array


def walks_a_step(ticks: int) -> int:
    return -(-ticks // WALK_TICKS)


def run_steps(
    rules: Rules, paths: Paths, terrain: Array, units: Units, duties: Duties, ticks: int, steps: int
) -> tuple[Units, Array]:
    """Runs `steps` steps of `ticks`. Also returns the loads that each entity delivered."""
    stride = jnp.round(rules.speed[:TOWER] * (FINE * ticks / walks_a_step(ticks)))
    reach = jnp.sqrt(rules.range[:HALL] ** 2 + 1.0) * FINE
    # A zero that XLA cannot see through. It would otherwise work the two index arrays out anew in
    # every step, with a division for each entry.
    zero, slots = jnp.minimum(units.kind, 0), units.kind.shape[1]
    traits = _Traits(
        stride=lookup(jnp.minimum(stride, FINE).astype(jnp.int32), units.kind),
        reach=lookup(reach.astype(jnp.int32), units.kind),
        reload=lookup(rules.reload[:HALL], units.kind),
        memory=duties.ruin | (duties.hidden.astype(jnp.int32) << 30),
        slot=zero + jnp.arange(slots)[None],
        enemy_row=zero + jnp.array([[slots], [0]]),
    )

    def step(_: Array, carry: _Carry) -> _Carry:
        now, shown, incoming, delivered = carry
        goal, reach, enemy_kind, order = _aim(rules, now, shown, duties, traits)
        there = _within(now.position, goal, reach)
        position = now.position
        for _part in range(walks_a_step(ticks)):
            towards = steer(paths, terrain, position, goal)
            towards = jnp.where(now.kind == DRAGON, goal, towards)
            position = _walk(position, towards, goal, reach, traits.stride * (order != IDLE))
        arrived = _within(position, goal, reach)
        delivered += arrived & (order == RETURN)
        firing = there & (order == ATTACK) & (enemy_kind != EMPTY)
        now = _work(now._replace(position=position, order=order), duties, there, arrived, ticks)
        now = now._replace(hp=now.hp - incoming)
        now, incoming = _fight(rules, now, traits, firing, enemy_kind, ticks)
        return _Carry(now, _show(now, traits), incoming, delivered)

    end = lax.fori_loop(0, steps, step, _Carry(units, _show(units, traits), zero, zero))
    return end.units._replace(hp=end.units.hp - end.incoming), end.delivered


def _show(units: Units, traits: _Traits) -> Array:
    """All that an attacker needs of its target, in one word for one look-up."""
    kind = jnp.where(units.hp > 0, units.kind, EMPTY)
    return units.position | (kind << POSITION_BITS) | traits.memory


def _aim(
    rules: Rules, units: Units, shown: Array, duties: Duties, traits: _Traits
) -> tuple[Array, Array, Array, Array]:
    """Each entity's goal, how near it must come, its target's kind, and its order if still valid.

    An attacker does not know that a building has fallen out of sight: it walks up to the ruin.
    A dead maker keeps its order, which is refunded later.
    """
    attacking = units.order == ATTACK
    enemy = take(shown.reshape(-1), jnp.where(attacking, units.target, 0) + traits.enemy_row)
    enemy_kind = (enemy >> POSITION_BITS) & 15
    over = (units.hp <= 0) | (attacking & (enemy_kind == EMPTY) & (enemy >> 30 == 0))
    goal = jnp.where(units.order == RETURN, duties.depot, duties.goal)
    goal = jnp.where(attacking, enemy & ((1 << POSITION_BITS) - 1), goal)
    reach = jnp.where(units.order == MOVE, (rules.stop_short * FINE).astype(jnp.int32), FINE)
    reach = jnp.where(attacking, traits.reach * (enemy_kind != EMPTY), reach)
    return goal, reach, enemy_kind, jnp.where(over & ~is_making(units.order), IDLE, units.order)


def _within(a: Array, b: Array, reach: Array) -> Array:
    (ax, ay), (bx, by) = grid.fine_xy(a), grid.fine_xy(b)
    return (ax - bx) ** 2 + (ay - by) ** 2 <= (reach + SLACK) ** 2


def _walk(position: Array, towards: Array, goal: Array, reach: Array, stride: Array) -> Array:
    (x, y), (to_x, to_y) = grid.fine_xy(position), grid.fine_xy(towards)
    dx, dy = to_x - x, to_y - y
    length = jnp.sqrt((dx**2 + dy**2).astype(jnp.float32))
    travel = jnp.minimum(stride, length - jnp.where(towards == goal, reach, 0))
    share = jnp.where(_within(position, goal, reach), 0, travel) / jnp.maximum(length, 1)

    def along(delta: Array) -> Array:
        return jnp.round(delta * share).astype(jnp.int32)

    return grid.position_at(x + along(dx), y + along(dy))


def _work(units: Units, duties: Duties, there: Array, arrived: Array, ticks: int) -> Units:
    order = units.order
    work = units.work + jnp.where(there & (order >= GATHER) & (order != RETURN), ticks, 0)
    dug = (order == GATHER) & (work >= duties.dig_ticks)
    order = jnp.where(arrived & (order == MOVE), IDLE, order)
    order = jnp.where(dug, RETURN, jnp.where(arrived & (order == RETURN), GATHER, order))
    return units._replace(order=order, work=jnp.where(dug, work - duties.dig_ticks, work))


def _fight(
    rules: Rules, units: Units, traits: _Traits, firing: Array, enemy_kind: Array, ticks: int
) -> tuple[Units, Array]:
    """Fires, and turns the idle on an attacker that they can hurt. Also gives the damage due."""
    shots = sum(
        (firing & (units.cooldown + earlier * traits.reload < ticks)).astype(jnp.int32)
        for earlier in range(-(-ticks // MIN_RELOAD))
    )
    damage = jnp.pad(rules.damage, (0, 16 - EMPTY))
    both_ways = take(((damage << 1) | (damage.T > 0)).reshape(-1), units.kind * 16 + enemy_kind)
    dealt = shots * (both_ways >> 1)
    # One word carries a hit: summed, it gives the damage, and the greatest names the attacker.
    hit = (dealt > 0) & (both_ways & 1 == 1)
    word = jnp.where(hit, ((traits.slot + 1) << DAMAGE_BITS) | dealt, dealt)
    victim = jnp.where(firing, units.target, traits.slot) + traits.enemy_row
    total, worst = sum_and_max_at(victim, word)
    taken, attacker = total & ((1 << DAMAGE_BITS) - 1), (worst >> DAMAGE_BITS) - 1
    returns_fire = (units.order == IDLE) & (attacker >= 0)
    units = units._replace(
        cooldown=jnp.maximum(units.cooldown + shots * traits.reload - ticks, 0),
        order=jnp.where(returns_fire, ATTACK, units.order),
        target=jnp.where(returns_fire, attacker, units.target),
    )
    return units, taken
