"""The records that a game is made of.

Axes: 2 players, S slots a side, M = 12 mines, K = 13 kinds, G = 7 groups (one a unit kind). Arrays
are int32 unless marked. Shapes are given for one player; `State` stacks both on a leading axis.
Cells, positions and rows are described in `grid`.
"""

import pkgutil
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import NONE
from jaxrts.game.rules import EMPTY, UNITS

# What an entity is doing. As a new order, IDLE means "carry on", and RETURN cannot be given.
ORDERS = ("idle", "move", "attack", "gather", "build", "train", "return")
IDLE, MOVE, ATTACK, GATHER, BUILD, TRAIN, RETURN = range(len(ORDERS))
CONTINUE = IDLE

GUARD, ASSAULT, RAID, SIEGE, RETREAT = range(5)  # a group's stance; peasants on GUARD work
NO_ERRAND, FIND_ENEMY, FIND_MINES, SWEEP = range(4)  # SWEEP is the bots' slow FIND_ENEMY
PLAYING, DRAW, TIME_LIMIT = -1, 2, 3  # `State.result`, beside 0 and 1 for the winner
UNSEEN = -1  # the remembered amount of a mine that was never in sight


class Units(NamedTuple):
    """One player's entities, buildings included. A free slot is EMPTY, and 0 elsewhere."""

    kind: Array  # [S]
    position: Array  # [S]
    hp: Array  # [S]
    order: Array  # [S]
    target: Array  # [S] the enemy slot, the mine, the kind being made, or 0
    goal: Array  # [S] the cell to move to or to build on
    work: Array  # [S] ticks spent digging, building or training
    cooldown: Array  # [S] ticks until the weapon is ready


class Orders(NamedTuple):
    """A new order for each of one player's slots."""

    order: Array  # [S] CONTINUE, MOVE, ATTACK, GATHER, BUILD or TRAIN
    target: Array  # [S] ATTACK: an enemy slot. GATHER: a mine. BUILD, TRAIN: a kind
    cell: Array  # [S] for MOVE and BUILD


class Enemies(NamedTuple):
    """The enemy's slots as they were last seen. EMPTY, and 0 elsewhere, if nothing is known."""

    kind: Array  # [S]
    position: Array  # [S]
    hp: Array  # [S]
    visible: Array  # [S] bool


class Knowledge(NamedTuple):
    """All that one player has learnt by looking."""

    enemies: Enemies
    mines: Array  # [M] amounts as last seen, or UNSEEN
    explored: Array  # [32] rows
    destroyed: Array  # [] the price of the enemy entities that were seen to die


class Standing(NamedTuple):
    """One player's standing commands, which become per-unit orders on every decision."""

    mine: Array  # [] the mine to keep a crew at, or NONE
    peasants: Array  # [] train peasants up to this number
    train: Array  # [] the soldier kind to train, or EMPTY
    quota: Array  # [] up to this number
    build: Array  # [] the building to start once there is money, or EMPTY
    site: Array  # [] at or near this cell
    errand: Array  # [] NO_ERRAND, FIND_ENEMY, FIND_MINES or SWEEP
    scout: Array  # [] the slot that runs the errand, or NONE until one is picked
    stance: Array  # [G]
    focus: Array  # [G] the enemy kind to attack first, or EMPTY
    post: Array  # [G] the cell to guard or retreat to, or NONE


class State(NamedTuple):
    """One game. Terrain is looked up by `terrain`, not carried."""

    units: Units  # [2, ...]
    money: Array  # [2]
    knowledge: Knowledge  # [2, ...]
    standing: Standing  # [2, ...]
    expected: Array  # [2, 32] rows: where each player may expect the enemy's hall
    mine_cell: Array  # [M]
    mine_amount: Array  # [M] 0 once it is gone
    terrain: Array  # []
    tick: Array  # []
    result: Array  # []

    @property
    def done(self) -> Array:
        return self.result != PLAYING

    @property
    def truncated(self) -> Array:
        return self.result == TIME_LIMIT

    @property
    def outcome(self) -> Array:
        """[2] float32: 1 for the winner, -1 for the loser, otherwise 0."""
        first = (self.result == 0).astype(jnp.float32) - (self.result == 1)
        return jnp.stack([first, -first], -1)

    def _repr_png_(self) -> bytes | None:
        """For notebooks. The viewer is named, not imported: the game does not depend on it."""
        return pkgutil.resolve_name("jaxrts.view.notebook:state_png")(self)


class Observation(NamedTuple):
    """What one player knows, and nothing else."""

    units: Units
    money: Array  # []
    standing: Standing
    enemies: Enemies  # those that can be attacked: in sight, or remembered buildings
    own_count: Array  # [K]
    making: Array  # [K] being built or trained
    enemy_count: Array  # [K] seen at some time, and not seen to die
    destroyed: Array  # []
    mine_cell: Array  # [M] 0 if UNSEEN
    mine_amount: Array  # [M] as last seen, or UNSEEN
    explored: Array  # [32] rows
    expected: Array  # [32] rows
    land: Array  # [32] rows
    extent: Array  # [] the cell in the map's far corner
    terrain: Array  # []
    tick: Array  # []


def no_commands() -> Standing:
    """The standing commands that a game starts with: peasants mine, soldiers guard."""
    zero, none, empty = jnp.int32(0), jnp.int32(NONE), jnp.int32(EMPTY)
    return Standing(
        mine=none, peasants=zero, train=empty, quota=zero, build=empty, site=zero,
        errand=jnp.int32(NO_ERRAND), scout=none, stance=jnp.full(len(UNITS), GUARD, jnp.int32),
        focus=jnp.full(len(UNITS), empty), post=jnp.full(len(UNITS), none),
    )  # fmt: skip


def no_orders(slots: int) -> Orders:
    """Every entity carries on."""
    return Orders(*jnp.zeros((3, slots), jnp.int32))


def fresh_units(kind: Array, position: Array, hp: Array) -> Units:
    """Idle entities with weapons ready."""
    zero, there = jnp.zeros_like(kind), kind != EMPTY
    return Units(kind, position * there, hp * there, zero, zero, zero, zero, zero)
