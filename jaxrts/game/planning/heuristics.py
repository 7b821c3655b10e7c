"""Rules of thumb for search: a rollout policy, a score for its last state, and parameter hints."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import NONE, lookup
from jaxrts.game import bots, commands, economy, fog, grid, places
from jaxrts.game.planning.facts import advantage
from jaxrts.game.rules import DRAGON, EMPTY, HALL, MAKER, PEASANT, SPEARMAN, TOWER, UNITS, Rules
from jaxrts.game.state import (
    ASSAULT,
    FIND_ENEMY,
    FIND_MINES,
    GUARD,
    NO_ERRAND,
    RETREAT,
    Observation,
    Standing,
    State,
)

PEASANTS, ATTACK_SIZE = 5, 6
PATIENCE = 1500  # ticks after which the rollout policy picks an army without having seen the enemy
WORTH = (1.5, *[1.0] * 6, 0.7, 0.5, *[0.4] * 4)  # of each kind, as a share of its price
MATERIAL_SCALE = 1000


def carry_on(rules: Rules, obs: Observation) -> Standing:
    """The rollout policy. It keeps a plan's army, economy and attack going while they are sound."""
    standing, own = obs.standing, obs.own_count
    answer, kinds = bots.counter(obs.enemy_count), jnp.arange(TOWER)
    edge = (rules.damage - rules.damage.T)[:TOWER, SPEARMAN:TOWER]
    beaten = jnp.sum(edge * obs.enemy_count[None, SPEARMAN:TOWER], 1) < 0
    keep = jnp.any((kinds == standing.train) & ~beaten) | (answer == EMPTY)
    army = jnp.where(keep, standing.train, answer)
    army = jnp.where((army == EMPTY) & (obs.tick >= PATIENCE), DRAGON, army)
    maker = lookup(jnp.array(MAKER[:TOWER]), army)
    builds = (standing.build == EMPTY) & (army != EMPTY) & (lookup(own + obs.making, maker) == 0)

    soldiers, mines = jnp.sum(own[SPEARMAN:TOWER]), jnp.sum(obs.mine_amount > 0)
    errand = jnp.where(mines == 0, FIND_MINES, NO_ERRAND)
    errand = jnp.where(obs.enemy_count[HALL] == 0, FIND_ENEMY, errand)
    waiting = (standing.stance == GUARD) | (standing.stance == RETREAT)
    stance = jnp.where(waiting, jnp.where(soldiers >= ATTACK_SIZE, ASSAULT, GUARD), standing.stance)
    stance = jnp.where((soldiers == 0) | (jnp.arange(len(UNITS)) == PEASANT), GUARD, stance)
    return standing._replace(
        peasants=jnp.maximum(standing.peasants, PEASANTS),
        train=army,
        quota=jnp.int32(len(obs.units.kind)),
        build=jnp.where(builds, maker, standing.build),
        site=jnp.where(builds, places.place(obs, 3), standing.site),
        errand=jnp.where(standing.errand == NO_ERRAND, errand, standing.errand),
        stance=stance,
        post=jnp.where(standing.stance == RETREAT, NONE, standing.post),
    )


def score(rules: Rules, state: State) -> Array:
    """Player 0's prospects from -1 to 1: material and the armies' match-up, or else the result.

    An early win and a late loss are worth a little more, so that a won game gets finished.
    """
    units = state.units
    health = units.hp / jnp.maximum(lookup(rules.hp, units.kind), 1)
    worth = lookup(rules.cost * jnp.array(WORTH), units.kind) * (1 + health) / 2
    paid = economy.price(rules, units.order, units.target)
    material = jnp.sum(worth.astype(jnp.int32) + paid // 2, 1) + state.money // 2
    counts = jax.vmap(fog.count_kinds)(units.kind)
    lead = (material[0] - material[1]) / MATERIAL_SCALE + 0.5 * advantage(rules, *counts)
    result = state.outcome[0] * (1 - 0.2 * jnp.minimum(state.tick / rules.time_limit, 1))
    return jnp.where(state.done, result, 0.8 * jnp.tanh(lead))


def suggest_parameters(obs: Observation, action: Array) -> Array:
    """[P] logits: near, rich and empty mines; seven peasants; the front; any enemy."""
    hall = economy.nearest_halls(obs.units, obs.mine_cell)
    crew = economy.by_mine(obs.units, jnp.ones_like(obs.units.kind), len(obs.mine_cell))
    haul = jnp.sqrt(grid.distance2(obs.mine_cell, jnp.maximum(hall, 0) & (grid.CELLS - 1)))
    to_work = 2 - (haul + crew) / 2
    to_settle = obs.mine_amount / 500 - abs(haul - 9) / 2
    expands = action == commands.ACTIONS.index("build(town_hall)")
    gathers = action == commands.ACTIONS.index("gather")
    return jnp.concatenate(
        [
            jnp.where(gathers, -3.0, 1.0)[None],
            jnp.array([0.0, 1.0, -1.0, -3.0]) - 4 * expands,
            -abs(jnp.array(commands.AMOUNTS) - 7.5) / 1.5,
            jnp.where(expands, to_settle, jnp.where(gathers, to_work, to_work - 2)),
            jnp.where(obs.enemies.kind < HALL, 0.0, -1.0),
        ]
    )
