"""From the game's arrays to a recording's data. A sight is made from one observation alone."""

from typing import Any

import jax
import numpy as np

from jaxrts.arrays import NONE
from jaxrts.game import KINDS, Game, Observation, Rules, fog, grid
from jaxrts.game.rules import EMPTY, HALL, PEASANT, SOLDIERS, TOWER, UNITS
from jaxrts.game.state import (
    ATTACK,
    BUILD,
    FIND_MINES,
    GATHER,
    GUARD,
    IDLE,
    MOVE,
    TRAIN,
    Enemies,
)
from jaxrts.view.recording import Entity, Mine, Point, Sight
from jaxrts.view.style import SHAPES

STANCES = ("defend", "attack", "raid", "siege", "retreat")
ROOM = 0.47  # the radius that an entity keeps clear when drawn, as a share of its size
NUDGES, MIN_SCALE = 12, 0.5
_RADIUS = ROOM * np.array([SHAPES[kind].size for kind in (*KINDS, "mine")])
_MINE = len(KINDS)
_FIGHTS = (np.arange(EMPTY) != PEASANT) & (np.arange(EMPTY) < HALL)
_visible_rows = jax.jit(fog.visible_rows)


def setting(game: Game, obs: Observation) -> dict[str, Any]:
    """The fields of a `Recording` that are public and never change."""
    x, y = cell_point(obs.extent)
    land, hp = obs.land.tolist(), game.rules.hp.tolist()
    return {"size": (x + 1, y + 1), "scale": _scale(obs), "land": land, "hp": hp}


def renumber(enemies: Enemies, before: np.ndarray | None = None) -> np.ndarray:
    """[S] a number for each known enemy, or NONE. It keeps the one that it had `before`.

    An enemy's slot would hint at how many others there are. These follow from what was seen alone.
    """
    known = enemies.kind != EMPTY
    before = np.full(len(known), NONE) if before is None else before
    numbers = np.where(known, before, NONE)
    free = np.setdiff1d(np.arange(len(known)), numbers)
    free = free[np.argsort(np.isin(free, before), kind="stable")]  # the just vacated come last
    order = np.lexsort((enemies.hp, enemies.kind, enemies.position))
    new = order[(known & (numbers == NONE))[order]]
    numbers[new] = free[: len(new)]
    return numbers


def sight(rules: Rules, obs: Observation, numbers: np.ndarray | None = None) -> Sight:
    """`obs` holds NumPy arrays. Enemies are numbered by `numbers`, or else by their slots.

    With slots, the two sides' sights nudge an entity alike, and can be drawn together.
    """
    own, enemies = _entities(obs, np.arange(len(obs.enemies.kind)) if numbers is None else numbers)
    cost = np.asarray(rules.cost, np.int64)
    army, everything = cost @ (obs.own_count * _FIGHTS), cost @ (obs.own_count + obs.making)
    return Sight(
        units=own,
        enemies=enemies,
        mines=mines(obs.mine_cell, obs.mine_amount),
        visible=_visible_rows(obs.units, rules.sight).tolist(),
        explored=obs.explored.tolist(),
        money=int(obs.money),
        economy=int(obs.money + everything - army),
        army=int(army),
        commands=_commands(obs),
    )


def mines(cells: Any, amounts: Any) -> list[Mine]:
    pairs = zip(cells.tolist(), amounts.tolist(), strict=True)
    return sorted(Mine(*cell_point(cell), amount) for cell, amount in pairs if amount > 0)


def cell_point(cell: Any) -> tuple[int, int]:
    x, y = grid.cell_xy(cell)
    return int(x), int(y)


def points(position: Any) -> np.ndarray:
    """[..., 2] `grid.coordinates`, on the host."""
    return (np.stack(grid.fine_xy(position), -1) / grid.FINE - 0.5).round(2)


def _scale(obs: Observation) -> float:
    """Cells look larger on a small map, so entities cover fewer of them."""
    return max(MIN_SCALE, (max(cell_point(obs.extent)) + 1) / grid.SIZE)


def _entities(obs: Observation, numbers: np.ndarray) -> tuple[list[Entity], list[Entity]]:
    """The player's, and the enemy's."""
    count = len(obs.units.kind)
    kinds, positions, hps = (
        np.concatenate([getattr(side, name) for side in (obs.units, obs.enemies)])
        for name in ("kind", "position", "hp")
    )
    places = np.concatenate([np.arange(count), count + numbers])
    rows = np.flatnonzero(kinds != EMPTY)
    rows = rows[np.argsort(places[rows])]
    number, kind, xy = places[rows] % count, kinds[rows], points(positions[rows])
    drawn = np.clip(xy + _nudges(obs, number, kind, xy), 0, cell_point(obs.extent))
    columns = rows, number, kind, *xy.T, *(drawn - xy).round(1).T, hps[rows]
    own, enemies = [], []
    for row, *common in zip(*(column.tolist() for column in columns), strict=True):
        if row < count:
            own.append(
                Entity._make([*common, True, int(obs.units.order[row]), *_purpose(obs, row)])
            )
        else:
            in_sight = bool(obs.enemies.visible[row - count])
            enemies.append(Entity._make([*common, in_sight, IDLE, None, None]))
    return own, enemies


def _nudges(obs: Observation, number: np.ndarray, kind: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """[N, 2] offsets that part what overlaps. A building gives way only to buildings and mines."""
    fixed = [complex(x, y) for x, y, _ in mines(obs.mine_cell, obs.mine_amount)]
    other = np.concatenate([kind, np.full(len(fixed), _MINE)])
    yields = (kind < TOWER)[:, None] | (other >= TOWER)[None]
    np.fill_diagonal(yields, False)
    room = _scale(obs) * (_RADIUS[kind][:, None] + _RADIUS[other][None]) * yields
    true = xy @ np.array([1, 1j])
    offset = 0.01 * np.exp(2.4j * number)  # each leaves a heap in its own direction
    for _ in range(NUDGES):
        apart = (true + offset)[:, None] - np.concatenate([true + offset, fixed])[None]
        overlap = np.maximum(room - abs(apart), 0)
        push = np.sum(overlap * apart / np.maximum(abs(apart), 1e-9), 1)
        offset += push / np.maximum(2, np.sum(overlap > 0, 1))
    return np.stack([offset.real, offset.imag], 1)


def _purpose(obs: Observation, slot: int) -> tuple[Point | None, int | None]:
    """Where an order points, and what it makes."""
    order, target = obs.units.order[slot], int(obs.units.target[slot])
    aim: Point | None = None
    if order in (MOVE, BUILD):
        aim = cell_point(obs.units.goal[slot])
    elif order == GATHER:
        aim = cell_point(obs.mine_cell[target])
    elif order == ATTACK:
        aim = tuple(points(obs.enemies.position[target]).tolist())
    return aim, target if order in (BUILD, TRAIN) else None


def _commands(obs: Observation) -> str:
    standing = obs.standing
    words = [f"keep {standing.peasants} peasants"] * bool(standing.peasants)
    for verb, kind in ("build", standing.build), ("train", standing.train):
        if 0 <= kind < EMPTY:
            words.append(f"{verb} {KINDS[kind]}")
    if standing.errand:
        words.append("prospect" if standing.errand == FIND_MINES else "scout")
    for stance, verb in enumerate(STANCES):
        groups = SOLDIERS if stance == GUARD else UNITS  # peasants on guard are at work
        kinds = [KINDS[k] for k in groups if obs.own_count[k] and standing.stance[k] == stance]
        if kinds:
            words.append(f"{verb} with {' and '.join(kinds) if len(kinds) < 3 else 'the army'}")
    return ", ".join(words).replace("_", " ")
