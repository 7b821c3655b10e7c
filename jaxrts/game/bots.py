"""The built-in bots. A bot sets standing commands, and the command layer does the rest."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import NONE, lookup, pick
from jaxrts.game import places
from jaxrts.game.rules import (
    ARCHER,
    BARRACK,
    BLACKSMITH,
    CAVALRY,
    DRAGON,
    EMPTY,
    HALL,
    MAKER,
    PEASANT,
    SPEARMAN,
    STABLE,
    SWORDMAN,
    TOWER,
    UNITS,
    WORKSHOP,
    Rules,
)
from jaxrts.game.state import ASSAULT, GUARD, NO_ERRAND, SWEEP, Observation, Standing

LEVELS = ("simple", "medium", "strong")
SIMPLE, MEDIUM, STRONG = range(len(LEVELS))
ARMIES = range(SPEARMAN, DRAGON + 1)  # bots never train catapults

# The answer to each sign of the enemy's army. Soldiers are surer signs than buildings.
COUNTERS = {
    SPEARMAN: SWORDMAN, SWORDMAN: CAVALRY, CAVALRY: SPEARMAN, ARCHER: SPEARMAN, DRAGON: ARCHER,
    BARRACK: SWORDMAN, BLACKSMITH: CAVALRY, STABLE: SPEARMAN, WORKSHOP: DRAGON,
}  # fmt: skip


class Style(NamedTuple):
    """What sets one bot apart from another. Scalars, drawn once a game."""

    army: Array  # the kind to train; EMPTY waits to see the enemy's, behind towers
    adapts: Array  # bool: train the counter to what has been seen instead
    attack_size: Array
    army_limit: Array
    peasants: Array


def draw_style(key: Array, level: Array | int, army: Array | int = EMPTY) -> Style:
    """A bot of one of LEVELS. With `army` EMPTY, simple and medium bots draw one."""
    drawn, size, limit = jax.random.randint(
        key, (3,), jnp.array([ARMIES.start, 3, 5]), jnp.array([ARMIES.stop, 6, 8])
    )
    return Style(
        army=jnp.where((army == EMPTY) & (level != STRONG), drawn, army),
        adapts=jnp.asarray(level == STRONG),
        attack_size=jnp.where(level == SIMPLE, 3, size),
        army_limit=jnp.where(level == SIMPLE, 3, limit),
        peasants=jnp.int32(5),
    )


def counter(enemy_count: Array) -> Array:
    """The kind that answers what has been seen of the enemy's army, or EMPTY."""
    answers = jnp.array([COUNTERS.get(kind, EMPTY) for kind in range(EMPTY)])
    weight = jnp.where(jnp.arange(EMPTY) < TOWER, 16, 1) * enemy_count
    best = pick(((8192 - weight) << 4) | answers, (answers != EMPTY) & (weight > 0), 4)
    return places.known(best, jnp.int32(EMPTY))


def command(rules: Rules, style: Style, obs: Observation) -> Standing:
    """The bot's standing commands for this decision."""
    standing, own, total = obs.standing, obs.own_count, obs.own_count + obs.making
    answer = jnp.where(style.adapts, counter(obs.enemy_count), EMPTY)
    army = jnp.where(answer != EMPTY, answer, style.army)
    waiting = army == EMPTY
    spare = (obs.money >= 250) | (total[WORKSHOP] > 0)
    army = jnp.where(waiting & (total[TOWER] >= 2) & spare, DRAGON, army)
    maker = lookup(jnp.array(MAKER[:TOWER]), army)
    build = jnp.where((army != EMPTY) & (lookup(total, maker) == 0), maker, EMPTY)
    build = jnp.where(waiting & (total[TOWER] < 2), TOWER, build)
    ordered = standing.build != EMPTY

    soldiers = jnp.sum(own[SPEARMAN:TOWER])
    stranded = ~jnp.any(obs.mine_amount > 0) | (own[PEASANT] == 0)
    offensive = (soldiers >= style.attack_size) | stranded | jnp.any(obs.enemies.kind == DRAGON)
    scouts = (offensive & (obs.enemy_count[HALL] == 0)) | waiting
    attacks = offensive & ((jnp.sum(obs.enemy_count[TOWER:]) > 0) | (own[HALL] == 0))
    groups = jnp.arange(len(UNITS))
    return standing._replace(
        peasants=style.peasants,
        train=army,
        quota=style.army_limit,
        build=jnp.where(ordered, standing.build, build),
        site=jnp.where(ordered, standing.site, places.place(obs, 3)),
        errand=jnp.where(scouts, SWEEP, NO_ERRAND),
        stance=jnp.where(attacks & (groups != PEASANT), ASSAULT, GUARD),
        focus=jnp.full_like(groups, EMPTY),
        post=jnp.full_like(groups, NONE),
    )
