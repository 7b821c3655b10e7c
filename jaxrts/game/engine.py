"""One decision of the game, as a list of phases, and how a game begins and ends."""

import functools

import jax
import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import is_set, lookup
from jaxrts.game import economy, fog, grid, motion
from jaxrts.game.maps import MINES, Maps
from jaxrts.game.rules import (
    ANNIHILATION,
    EMPTY,
    HALL,
    NO_VICTORY,
    PEASANT,
    TOWER,
    Rules,
)
from jaxrts.game.state import (
    ATTACK,
    DRAW,
    IDLE,
    PLAYING,
    TIME_LIMIT,
    Knowledge,
    Orders,
    State,
    Units,
    fresh_units,
    no_commands,
)


def begin(rules: Rules, maps: Maps, slots: int, terrain: Array) -> State:
    """The opening position of one map."""
    padding = ((0, 0), (0, slots - maps.kind.shape[-1]))
    kind = jnp.pad(maps.kind[terrain], padding, constant_values=EMPTY)
    position = grid.centre(jnp.pad(maps.cell[terrain], padding))
    knowledge, standing = jax.tree.map(
        lambda leaf: jnp.stack([leaf, leaf]), (fog.blank_knowledge(slots, MINES), no_commands())
    )
    state = State(
        units=fresh_units(kind, position, lookup(rules.hp, kind)),
        money=maps.money[terrain],
        knowledge=knowledge,
        standing=standing,
        expected=maps.expected[terrain],
        mine_cell=maps.mine_cell[terrain],
        mine_amount=maps.mine_amount[terrain],
        terrain=terrain,
        tick=jnp.int32(0),
        result=jnp.int32(PLAYING),
    )
    return look_around(rules, state)


def advance(
    rules: Rules, maps: Maps, state: State, orders: Orders, step_ticks: int, steps: int
) -> State:
    """Plays on to the next decision. `orders` are both players', and must be legal."""
    start = jax.vmap(functools.partial(economy.start_orders, rules))
    units, money = start(state.units, state.money, orders)
    duties = _duties(rules, state, units)
    moved, delivered = motion.run_steps(
        rules, maps.paths, state.terrain, units, duties, step_ticks, steps
    )
    state = state._replace(units=moved, money=money, tick=state.tick + step_ticks * steps)
    state = _bank(rules, state, units, delivered)
    state = _turn_over(rules, state)
    state = state._replace(units=jax.vmap(_drop_stale_orders)(state.units, state.knowledge))
    return state._replace(result=_result(rules, state))


def look_around(rules: Rules, state: State, enemy: Units | None = None) -> State:
    """Brings both players' knowledge up to date. Call it after editing a state by hand."""
    seen = jax.tree.map(lambda leaf: leaf[::-1], state.units if enemy is None else enemy)
    look = jax.vmap(fog.look, (None, 0, 0, 0, None, None))
    return state._replace(
        knowledge=look(
            rules, state.knowledge, state.units, seen, state.mine_cell, state.mine_amount
        )
    )


def _duties(rules: Rules, state: State, units: Units) -> motion.Duties:
    def mining(own: Units) -> Array:
        """For each miner: its mine's crew, hall and cell, in one word for one look-up."""
        hall = economy.nearest_halls(own, state.mine_cell)
        crew = economy.by_mine(own, jnp.ones_like(own.kind), MINES)
        return lookup((crew << 20) | ((hall & 1023) << 10) | state.mine_cell, own.target)

    mine = jax.vmap(mining)(units)
    return motion.Duties(
        goal=grid.centre(jnp.where(economy.is_mining(units.order), mine, units.goal)),
        depot=grid.centre(mine >> 10),
        dig_ticks=rules.dig_ticks + rules.crowd_ticks * ((mine >> 20) - 1),
        hidden=~state.knowledge.enemies.visible[::-1],
        ruin=jnp.where(units.kind == EMPTY, state.knowledge.enemies.position[::-1], 0),
    )


def _bank(rules: Rules, state: State, miners: Units, delivered: Array) -> State:
    """Moves delivered loads from the mines to the banks."""
    claimed = jax.vmap(economy.by_mine, (0, 0, None))(miners, delivered, MINES)
    paid = economy.share_out(state.mine_amount, claimed * rules.load)
    return state._replace(
        money=state.money + paid.sum(1), mine_amount=state.mine_amount - paid[0] - paid[1]
    )


def _turn_over(rules: Rules, state: State) -> State:
    """Births and deaths, and then the fog, to which the dead are shown once more."""
    before = state.units
    reserved = fog.remembered_building(state.knowledge.enemies)[::-1]
    units, refund = jax.vmap(economy.turn_over, (None, 0, 0, None))(
        rules, before, reserved, state.tick
    )
    was_there = before.kind != EMPTY
    shown = jax.tree.map(lambda old, new: jnp.where(was_there, old, new), before, units)
    return look_around(rules, state._replace(units=units, money=state.money + refund), shown)


def _drop_stale_orders(units: Units, known: Knowledge) -> Units:
    """Ends orders on what the player has seen to be gone or has lost sight of."""
    enemy_known = fog.attackable(known.enemies).kind != EMPTY
    lost_target = (units.order == ATTACK) & ~is_set(enemy_known, units.target)
    can_mine = is_set(known.mines > 0, units.target) & jnp.any(units.kind == HALL)
    idle = lost_target | (economy.is_mining(units.order) & ~can_mine) | (units.order == IDLE)
    return units._replace(
        order=jnp.where(idle, IDLE, units.order),
        target=jnp.where(idle, 0, units.target),
        goal=jnp.where(idle, 0, units.goal),
        work=jnp.where(idle, 0, units.work),
    )


def _result(rules: Rules, state: State) -> Array:
    kinds = jax.lax.reduce_or(1 << state.units.kind, (1,))  # a bit for each kind present
    no_hall = kinds & (1 << HALL) == 0
    broke = (kinds & ((1 << TOWER) - 1) == 0) & (state.money < rules.cost[PEASANT])
    wiped_out = kinds == 1 << EMPTY
    lost = jnp.where(no_hall[0] != no_hall[1], no_hall, broke)
    lost = jnp.where(rules.victory == ANNIHILATION, wiped_out, lost)
    result = jnp.where(state.tick >= rules.time_limit, TIME_LIMIT, PLAYING)
    ending = jnp.where(lost[0] != lost[1], lost[0], jnp.where(wiped_out.all(), DRAW, result))
    return jnp.where(rules.victory == NO_VICTORY, result, ending).astype(jnp.int32)
