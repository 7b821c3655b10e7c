"""Landmarks that a player can work out from what it knows."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts.arrays import FAR, NONE, pick
from jaxrts.game import grid
from jaxrts.game.orders import taken_cells
from jaxrts.game.rules import EMPTY, HALL
from jaxrts.game.state import Enemies, Observation, Units

PLACES = ("home", "front", "rear", "centre")


def base(side: Units | Enemies) -> Array:
    """The cell of a side's first hall, or NONE."""
    key = (jnp.arange(len(side.kind)) << 10) | grid.cell_of(side.position)
    return pick(key, side.kind == HALL, 10)


def home(obs: Observation) -> Array:
    """The cell of the player's first hall or, without one, of its first entity."""
    units = obs.units
    order = jnp.where(units.kind == HALL, 0, 256) + jnp.arange(len(units.kind))
    return jnp.maximum(
        pick((order << 10) | grid.cell_of(units.position), units.kind != EMPTY, 10), 0
    )


def place(obs: Observation, towards_centre: int | Array) -> Array:
    """The cell this many steps from home towards the middle of the map, along each axis."""
    (x, y), (last_x, last_y) = grid.cell_xy(home(obs)), grid.cell_xy(obs.extent)

    def moved(start: Array, last: Array) -> Array:
        gap = last // 2 - start
        return jnp.clip(start + jnp.sign(gap) * jnp.minimum(towards_centre, abs(gap)), 0, last)

    return grid.cell_at(moved(x, last_x), moved(y, last_y))


def places(obs: Observation) -> Array:
    """The cells of PLACES."""
    return place(obs, jnp.array([0, 3, -2, grid.SIZE]))


_WINDOW = sorted(((dx, dy) for dx in range(-2, 3) for dy in range(-2, 3)), key=np.linalg.norm)
_WINDOW_DX, _WINDOW_DY = np.array(_WINDOW, np.int32).T


def free_site(obs: Observation, wanted: Array) -> Array:
    """The free land cell nearest to `wanted`, at most two cells off along each axis, or NONE."""
    x, y = grid.cell_xy(wanted)
    cells, taken = taken_cells(obs)
    taken_x, taken_y = grid.cell_xy(cells)
    dx, dy = taken_x - x, taken_y - y
    inside = taken & (abs(dx) <= 2) & (abs(dy) <= 2)
    occupied = lax.reduce_or(jnp.where(inside, 1 << (12 + dx + 5 * dy), 0), (0,))
    xs, ys = x + _WINDOW_DX, y + _WINDOW_DY
    candidates = grid.cell_at(xs, ys) & (grid.CELLS - 1)
    free = (xs | ys) & ~31 == 0
    free &= grid.contains(obs.land, candidates)
    free &= (occupied >> (12 + _WINDOW_DX + 5 * _WINDOW_DY)) & 1 == 0
    return pick((jnp.arange(len(_WINDOW)) << 10) | candidates, free, 10)


def next_to_explore(obs: Observation, start: Array, for_enemy: Array) -> Array:
    """The nearest unexplored cell, or NONE. The enemy is sought where it is expected first."""
    likely = obs.expected & ~obs.explored
    narrow = for_enemy & jnp.any(likely != 0)
    return grid.nearest_in(jnp.where(narrow, likely, obs.land & ~obs.explored), start)


def _ring_keys(quarter_turns: int) -> np.ndarray:
    """(place in the sweep << 10) | cell for a lattice, spiralling inwards from one corner."""
    cells = _LATTICE[:, None] * grid.SIZE + _LATTICE[None]
    sweep, left = [], np.rot90(cells, quarter_turns)
    while left.size:
        sweep += left[0].tolist()
        left = np.rot90(left[1:])
    keys = np.full(grid.CELLS, FAR, np.int32)
    keys[sweep] = np.arange(len(sweep)) << 10 | sweep
    return keys.reshape(grid.SIZE, grid.SIZE)[_LATTICE]


_LATTICE = np.arange(2, grid.SIZE, 4, dtype=np.int32)
_RING_KEYS = [_ring_keys(turns) for turns in range(4)]


def next_on_rings(obs: Observation) -> Array:
    """The first unexplored point on rings that start at the corner nearest home, or NONE."""
    x, y = grid.cell_xy(home(obs))
    right, low = x > grid.SIZE // 2, y > grid.SIZE // 2
    top_left, top_right, low_right, low_left = _RING_KEYS
    keys = jnp.where(
        low, jnp.where(right, low_right, low_left), jnp.where(right, top_right, top_left)
    )
    unexplored = grid.to_plane((obs.land & ~obs.explored)[2::4])
    by_column = jnp.where(unexplored, keys, FAR).min(0)
    return pick(by_column, by_column != FAR, 10)


def known(cell: Array, otherwise: Array) -> Array:
    return jnp.where(cell == NONE, otherwise, cell)
