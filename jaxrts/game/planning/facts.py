"""The abstract state that an HTN domain reads. docs/domains.md lists the facts."""

import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import lookup
from jaxrts.game import economy, grid, places
from jaxrts.game.dispatch import BASE_RADIUS2
from jaxrts.game.rules import EMPTY, HALL, KINDS, PEASANT, SOLDIERS, SPEARMAN, TOWER, Rules
from jaxrts.game.state import ASSAULT, GUARD, NO_ERRAND, RETREAT, Observation

SCALARS = (
    "tick", "money", "unpaid", "hiring", "mines", "ore", "crowd", "haul", "army", "enemy_army",
    "advantage", "intruders", "scouting", "attacking", "militia",
)  # fmt: skip
FACTS = (
    *SCALARS,
    *(f"{table}({kind})" for table in ("own", "enemy", "price") for kind in KINDS),
    *(f"training({KINDS[kind]})" for kind in SOLDIERS),
)
FLAGS = ("scouting", "attacking", "militia", *(f for f in FACTS if f.startswith("training(")))
RANGES = {fact: (0.0, 1.0 if fact in FLAGS else jnp.inf) for fact in FACTS}
RANGES |= {"money": (-jnp.inf, jnp.inf), "advantage": (-1, 1)}
NEAR_MINE2 = 144  # a mine this near home counts as the player's


def facts(rules: Rules, obs: Observation) -> Array:
    """[F] float32, in the order of FACTS."""
    own = obs.own_count + obs.making + (jnp.arange(EMPTY) == obs.standing.build)
    training = jnp.array(SOLDIERS) == obs.standing.train
    scalars = summary(rules, obs)
    parts = (
        jnp.stack([scalars[name] for name in SCALARS]),
        own,
        obs.enemy_count,
        rules.cost,
        training,
    )
    return jnp.concatenate([part.astype(jnp.float32) for part in parts])


def summary(rules: Rules, obs: Observation) -> dict[str, Array]:
    """The facts of SCALARS."""
    standing, home = obs.standing, places.home(obs)
    near = (obs.mine_amount > 0) & (grid.distance2(obs.mine_cell, home) <= NEAR_MINE2)
    crew = economy.by_mine(obs.units, jnp.ones_like(obs.units.kind), len(obs.mine_cell))
    haul = jnp.sqrt(jnp.maximum(economy.nearest_halls(obs.units, obs.mine_cell) >> 10, 0))
    armed = (obs.enemies.kind >= SPEARMAN) & (obs.enemies.kind < HALL)
    inside = grid.distance2(grid.cell_of(obs.enemies.position), home) <= 2 * BASE_RADIUS2
    money = obs.money - lookup(rules.cost, standing.build)
    army = obs.own_count[SPEARMAN:TOWER]
    offensive = (standing.stance[SPEARMAN:] >= ASSAULT) & (standing.stance[SPEARMAN:] != RETREAT)
    return {
        "tick": obs.tick,
        "money": money,
        "unpaid": -jnp.minimum(money, 0),
        "hiring": standing.peasants,
        "mines": jnp.sum(near),
        "ore": jnp.sum(obs.mine_amount * near),
        "crowd": jnp.max(crew),
        "haul": jnp.sum(crew * haul) / jnp.maximum(jnp.sum(crew), 1),
        "army": jnp.sum(army),
        "enemy_army": jnp.sum(obs.enemy_count[SPEARMAN:TOWER]),
        "advantage": advantage(rules, obs.own_count, obs.enemy_count),
        "intruders": jnp.sum(armed & inside),
        "scouting": standing.errand != NO_ERRAND,
        "attacking": jnp.any(offensive & (army > 0)),
        "militia": standing.stance[PEASANT] != GUARD,
    }


def advantage(rules: Rules, own: Array, enemy: Array) -> Array:
    """From -1 to 1, how a fight of two sides' soldiers and towers would go, by Lanchester's law.

    `own` and `enemy` are counts by kind.
    """
    fighters = slice(SPEARMAN, HALL)
    rate = rules.damage[fighters, fighters] / rules.reload[fighters, None]

    def power(a: Array, b: Array) -> Array:
        dealt = jnp.sum(a[:, None] * rate * (b[None] + 0.01)) / jnp.sum(b + 0.01)
        return jnp.sqrt(dealt * jnp.sum(a * rules.hp[fighters]))

    ours, theirs = power(own[fighters], enemy[fighters]), power(enemy[fighters], own[fighters])
    return (ours - theirs) / (ours + theirs + 1)
