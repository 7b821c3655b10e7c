"""Rules of thumb for search: a rollout policy, a score for its last state, and parameter hints."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrts.arrays import NONE, lookup, pick
from jaxrts.game import commands, economy, fog, grid, places
from jaxrts.game.planning.facts import advantage
from jaxrts.game.rules import EMPTY, HALL, MAKER, PEASANT, SOLDIERS, SPEARMAN, TOWER, UNITS, Rules
from jaxrts.game.state import (
    ASSAULT,
    FIND_ENEMY,
    FIND_MINES,
    GUARD,
    NO_ERRAND,
    RAID,
    RETREAT,
    Observation,
    Standing,
    State,
)

PEASANTS = 5
ATTACK_SIZE = 6  # the soldiers that the rollout policy attacks with, when it plays for the planner
RAID_SIZE = 4  # a smaller party goes for the peasants
PATIENCE = 1500  # ticks after which the rollout policy picks an army without having seen the enemy
LOYALTY = 0.003  # how much better another army must trade before the rollout policy switches to it
MERIT_SCALE = 100_000
WORTH = (1.5, *[1.0] * 6, 0.7, 0.5, *[0.4] * 4)  # of each kind, as a share of its price
MATERIAL_SCALE = 1000


def carry_on(rules: Rules, obs: Observation, attack_size: Array) -> Standing:
    """The rollout policy. It keeps a plan's army, economy and attack going while they are sound."""
    standing, own = obs.standing, obs.own_count
    army = _best_army(rules, obs)
    maker = lookup(jnp.array(MAKER[:TOWER]), army)
    builds = (standing.build == EMPTY) & (army != EMPTY) & (lookup(own + obs.making, maker) == 0)

    soldiers, mines = jnp.sum(own[SPEARMAN:TOWER]), jnp.sum(obs.mine_amount > 0)
    errand = jnp.where(mines == 0, FIND_MINES, NO_ERRAND)
    errand = jnp.where((obs.enemy_count[HALL] == 0) | (army == EMPTY), FIND_ENEMY, errand)
    offence = jnp.where(attack_size < RAID_SIZE, RAID, ASSAULT)
    waiting = (standing.stance == GUARD) | (standing.stance == RETREAT)
    stance = jnp.where(waiting, jnp.where(soldiers >= attack_size, offence, GUARD), standing.stance)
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


def _best_army(rules: Rules, obs: Observation) -> Array:
    """The soldier kind that trades best against what has been seen, or EMPTY to wait and see."""
    soldiers, kinds = slice(SPEARMAN, TOWER), np.array(SOLDIERS)
    cost = jnp.maximum(rules.cost[soldiers], 1)
    # The money's worth of the column that a unit of money's worth of the row destroys in a tick.
    trade = rules.damage[soldiers, soldiers] / (rules.reload[soldiers] * cost)[:, None]
    trade *= (cost / rules.hp[soldiers])[None]
    makers = jnp.stack([obs.enemy_count[MAKER[kind]] for kind in SOLDIERS])
    signs = obs.enemy_count[soldiers] + jnp.minimum(makers, 1) / 2
    likely = (signs + 0.01) / jnp.sum(signs + 0.01)
    merit = jnp.sum((trade - trade.T) * likely[None], 1) + LOYALTY * (kinds == obs.standing.train)
    best = pick(((MERIT_SCALE * (1 - merit)).astype(jnp.int32) << 4) | kinds, merit > -1, 4)
    return jnp.where(signs.any() | (obs.tick >= PATIENCE), best, obs.standing.train)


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
