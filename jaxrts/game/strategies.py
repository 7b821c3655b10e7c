"""Scripted strategies that no training meets, to test agents against the unexpected."""

import jax.numpy as jnp

from jaxrts.game import bots, grid, places
from jaxrts.game.rules import (
    CATAPULT,
    CAVALRY,
    EMPTY,
    HALL,
    PEASANT,
    TOWER,
    UNITS,
    WORKSHOP,
    Rules,
)
from jaxrts.game.state import (
    ASSAULT,
    FIND_ENEMY,
    FIND_MINES,
    GUARD,
    NO_ERRAND,
    RAID,
    SIEGE,
    Observation,
    Standing,
)

RUSHERS, RUSH_TICK = 12, 600
TOWERS = 3
EXPAND_BY = 2500  # the tick at which a second hall is given up
HALL_REACH2 = 25  # a mine this near home needs no hall of its own


def rush(rules: Rules, obs: Observation) -> Standing:
    """Spends everything on peasants, and sends them all at the enemy's."""
    goes = (obs.own_count[PEASANT] >= RUSHERS) | (obs.tick >= RUSH_TICK)
    seeks = ~goes & (obs.enemy_count[HALL] == 0)
    return obs.standing._replace(
        peasants=jnp.int32(RUSHERS),
        errand=jnp.where(seeks, FIND_ENEMY, NO_ERRAND),
        stance=jnp.full(len(UNITS), jnp.where(goes, RAID, GUARD)),
    )


def siege(rules: Rules, obs: Observation) -> Standing:
    """Builds towers, and then sends catapults at the enemy's buildings."""
    total = obs.own_count + obs.making
    standing = bots.command(rules, _style(CATAPULT, False, 3, 6), obs)
    fortifies = (total[TOWER] < TOWERS) & (total[WORKSHOP] == 0)
    return standing._replace(
        build=jnp.where(fortifies, TOWER, standing.build),
        errand=jnp.where((obs.enemy_count[HALL] == 0) & ~fortifies, FIND_ENEMY, NO_ERRAND),
        stance=jnp.where(standing.stance == ASSAULT, SIEGE, standing.stance),
    )


def expand(rules: Rules, obs: Observation) -> Standing:
    """Puts a second hall by another mine before any army, and then counters with a large one."""
    standing = bots.command(rules, _style(CAVALRY, True, 6, 10), obs)
    away = grid.distance2(obs.mine_cell, places.home(obs))
    free = (obs.mine_amount > 0) & (away > HALL_REACH2)
    mine = jnp.argmin(jnp.where(free, away, grid.CELLS**2)).astype(jnp.int32)
    expands = ((obs.own_count + obs.making)[HALL] == 1) & (obs.tick < EXPAND_BY)
    scouts = jnp.where(obs.enemy_count[HALL] == 0, FIND_ENEMY, standing.errand)
    return standing._replace(
        build=jnp.where(expands, jnp.where(free.any(), HALL, EMPTY), standing.build),
        site=jnp.where(expands, obs.mine_cell[mine], standing.site),
        mine=jnp.where(expands & free.any(), mine, standing.mine),
        errand=jnp.where(expands, jnp.where(free.any(), NO_ERRAND, FIND_MINES), scouts),
    )


def _style(army: int, adapts: bool, attack_size: int, peasants: int) -> bots.Style:
    return bots.Style(*map(jnp.asarray, (army, adapts, attack_size, 4 * attack_size, peasants)))


STRATEGIES = {"rush": rush, "siege": siege, "expand": expand}
