"""Entity kinds and their statistics. Every number is array data, so it can differ by game."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

KINDS = (
    "peasant", "spearman", "swordman", "cavalry", "archer", "dragon", "catapult",
    "guard_tower", "town_hall", "barrack", "blacksmith", "stable", "workshop",
)  # fmt: skip
(
    PEASANT, SPEARMAN, SWORDMAN, CAVALRY, ARCHER, DRAGON, CATAPULT,
    TOWER, HALL, BARRACK, BLACKSMITH, STABLE, WORKSHOP,
    EMPTY,  # the kind of a free slot, and "no kind" in general
) = range(len(KINDS) + 1)  # fmt: skip
UNITS = range(PEASANT, TOWER)
SOLDIERS = range(SPEARMAN, TOWER)
BUILDINGS = range(TOWER, EMPTY)
ARMED = range(PEASANT, HALL)
MAKER = (HALL, BARRACK, BLACKSMITH, STABLE, WORKSHOP, WORKSHOP, WORKSHOP, *[PEASANT] * 6)

# How a game is won: by the two ways of the original, by leaving the enemy nothing, or not at all.
VICTORIES = ("standard", "annihilation", "none")
STANDARD, ANNIHILATION, NO_VICTORY = range(len(VICTORIES))

MIN_RELOAD = 10  # bounds the shots that one weapon fires in one step
FULL_SIGHT = 62  # the Manhattan distance between opposite corners


class Rules(NamedTuple):
    """Statistics by kind (K = 13), in cells and ticks. int32 unless marked."""

    cost: Array  # [K]
    hp: Array  # [K]
    speed: Array  # [K] float32, cells a tick
    range: Array  # [K] a weapon reaches sqrt(range^2 + 1)
    reload: Array  # [K] at least MIN_RELOAD
    make_ticks: Array  # [K] to train or build one
    damage: Array  # [K, K] hit points that the row takes from the column in one hit
    sight: Array  # [] Manhattan radius
    load: Array  # [] what a peasant carries
    dig_ticks: Array  # [] for a peasant alone at its mine
    crowd_ticks: Array  # [] added by each of its fellows at the same mine
    stop_short: Array  # [] float32, a move ends this far from its goal
    time_limit: Array  # []
    victory: Array  # [] an index of VICTORIES


ATTACK = (3, 7, 7, 7, 7, 10, 10, 10, 0, 0, 0, 0, 0)
DEFENCE = (0, 1, 1, 1, 0, 2, 2, 3, 5, 5, 5, 5, 5)


def damage_matrix(attack: tuple[int, ...] = ATTACK, defence: tuple[int, ...] = DEFENCE) -> Array:
    """max(0, floor(attack x multiplier) - defence), with the original's multipliers."""
    percent = np.full((EMPTY, EMPTY), 100)
    for winner, loser in (SPEARMAN, CAVALRY), (CAVALRY, SWORDMAN), (SWORDMAN, SPEARMAN):
        percent[winner, loser], percent[loser, winner], percent[winner, DRAGON] = 150, 50, 0
    percent[ARCHER, :DRAGON], percent[ARCHER, DRAGON] = 50, 200
    percent[DRAGON, ARCHER] = 50
    percent[CATAPULT, SPEARMAN:CATAPULT], percent[CATAPULT, TOWER:] = 0, 200
    percent[PEASANT, SOLDIERS], percent[PEASANT, TOWER], percent[PEASANT, HALL:] = 70, 150, 200
    hits = np.array(attack)[:, None] * percent // 100 - np.array(defence)
    return jnp.asarray(np.maximum(hits, 0), jnp.int32)


def standard_rules() -> Rules:
    """The statistics of the original MiniRTS."""
    numbers = {
        "cost": [50, 100, 100, 100, 100, 200, 100, 150, 250, 150, 150, 150, 200],
        "hp": [30, 100, 100, 100, 75, 100, 75, 100, 350, 250, 250, 250, 250],
        "speed": [0.05, 0.05, 0.05, 0.05, 0.03, 0.04, 0.03, *[0.0] * 6],
        "range": [2, 2, 2, 2, 5, 5, 7, 5, *[0] * 5],
        "reload": [25, 20, 20, 20, 40, 40, 40, 30, *[MIN_RELOAD] * 5],
        "make_ticks": [50, *[200] * 6, *[250] * 6],
        "sight": 7,
        "load": 10,
        "dig_ticks": 120,
        "crowd_ticks": 20,
        "stop_short": 0.6,
        "time_limit": 20_000,
        "victory": STANDARD,
    }
    arrays = {name: np.array(value) for name, value in numbers.items()}
    typed = {n: jnp.asarray(a.astype(f"{a.dtype.kind}4")) for n, a in arrays.items()}
    return Rules(damage=damage_matrix(), **typed)
