"""Path finding as table look-ups.

The land of a map is cut into rectangles. For each rectangle and each cell, one byte says in which
of the four quadrants a unit may walk freely without meeting water or getting further from the
rectangle, and which neighbour to make for otherwise. A free step shortens the straight line to
the goal and a forced one shortens the route, so every trip ends. Inside the goal's rectangle,
which is convex, a unit walks straight. That is 64 KB a map, an eighth of an all-pairs table.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy import ndimage

from jaxrts.arrays import take
from jaxrts.game import grid
from jaxrts.game.grid import CELLS, SIZE

LONGEST_SIDE = 8  # of a rectangle: routes lead to its nearest cell, so this bounds a detour
ROUNDING, CHUNK = 16, 512  # in rectangles
ARRIVED = 15  # in place of a forced step: the cell is inside the rectangle
QUADRANTS = ((1, 1), (-1, 1), (1, -1), (-1, -1))
AXES = ((1, 0), (-1, 0), (0, 1), (0, -1))


class Paths(NamedTuple):
    """Routes on N terrains, which have R rectangles between them."""

    region: Array  # [N, 1024] int32: (rectangle << 10) | the nearest land cell
    moves: Array  # [R, 1024] uint8: (free quadrants << 4) | (dy + 1) << 2 | (dx + 1)


def steer(paths: Paths, terrain: Array, position: Array, goal: Array) -> Array:
    """The position that a ground unit may walk towards, for up to one cell, to reach `goal`."""
    here, there = grid.cell_of(position), grid.cell_of(goal)
    region = take(paths.region.reshape(-1), terrain * CELLS + there)
    move = take(paths.moves.reshape(-1), (region & -CELLS) | here).astype(jnp.int32)
    shore = region & (CELLS - 1)
    goal = jnp.where(shore == there, goal, grid.centre(shore))
    (x, y), (goal_x, goal_y) = grid.fine_xy(position), grid.fine_xy(goal)
    quadrant = jnp.where(goal_x < x, 1, 0) + jnp.where(goal_y < y, 2, 0)
    free = ((move >> (4 + quadrant)) & 1 == 1) | (move & 15 == ARRIVED)
    forced = here + (move & 3) - 1 + (((move >> 2) & 3) - 1) * SIZE
    return jnp.where(free, goal, grid.centre(forced))


def build_paths(land: np.ndarray) -> Paths:
    """The tables for [N, 32, 32] bool terrains, indexed [y, x]."""
    cuts = [_rectangles(rows) for rows in grid.to_rows(land).tolist()]
    region = np.zeros((len(land), SIZE, SIZE), np.int32)
    owner = np.repeat(np.arange(len(land)), [len(cut) for cut in cuts])
    seeds, index = np.zeros((len(owner), SIZE), np.uint32), 0
    for terrain, rectangles in enumerate(cuts):
        for x, y, w, h in rectangles:
            region[terrain, y : y + h, x : x + w] = index
            seeds[index, y : y + h] = ((1 << w) - 1) << x
            index += 1
        ys, xs = ndimage.distance_transform_edt(~land[terrain], None, False, True)
        region[terrain] = (region[terrain][ys, xs] << 10) | (ys * SIZE + xs)
    # Rounded up, so that banks of like maps share a shape and with it their compiled functions.
    moves = np.zeros((index + -index % (ROUNDING * len(land)), CELLS), np.uint8)
    rows = grid.to_rows(land)[owner]

    def fill(start: int) -> None:  # a chunk stays in cache
        chunk = slice(start, min(start + CHUNK, index))
        moves[chunk] = _moves(seeds[chunk], rows[chunk])

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill, range(0, index, CHUNK)))
    return Paths(jnp.asarray(region.reshape(-1, CELLS)), jnp.asarray(moves))


def _rectangles(rows: list[int]) -> list[tuple[int, int, int, int]]:
    """Covers rows with disjoint (x, y, width, height), greedily. Empties `rows`."""
    found = []
    for y in range(SIZE):
        while rows[y]:
            x = (rows[y] & -rows[y]).bit_length() - 1
            run = rows[y] >> x
            w = min((~run & (run + 1)).bit_length() - 1, LONGEST_SIDE)
            bits, h = ((1 << w) - 1) << x, 0
            while h < LONGEST_SIDE and y + h < SIZE and rows[y + h] & bits == bits:
                rows[y + h] ^= bits
                h += 1
            found.append((x, y, w, h))
    return found


def _beside(rows: np.ndarray, dx: int, dy: int) -> np.ndarray:
    """The cells whose neighbour at (dx, dy) is in `rows`."""
    rows = rows >> 1 if dx > 0 else rows << 1 if dx < 0 else rows
    if dy == 0:
        return rows
    moved = np.zeros_like(rows)
    if dy > 0:
        moved[..., :-1] = rows[..., 1:]
    else:
        moved[..., 1:] = rows[..., :-1]
    return moved


def _moves(seeds: np.ndarray, land: np.ndarray) -> np.ndarray:
    """Breadth-first search from every rectangle at once, on bit rows."""
    level = np.zeros((3, *seeds.shape), np.uint32)  # the cells by distance modulo 3
    front, unseen, distance = seeds, land & ~seeds, 0
    while front.any():
        level[distance % 3] |= front
        front = (front << 1 | front >> 1 | _beside(front, 0, 1) | _beside(front, 0, -1)) & unseen
        unseen ^= front
        distance += 1

    down, not_up = {}, {}
    for axis in AXES:
        beside = _beside(level, *axis)
        down[axis] = np.bitwise_or.reduce(level & np.roll(beside, 1, 0))
        not_up[axis] = np.bitwise_or.reduce(level & beside) | down[axis]

    def corner(ways: dict[tuple[int, int], np.ndarray], dx: int, dy: int) -> np.ndarray:
        return ways[dx, 0] & ways[0, dy] & _beside(ways[0, dy], dx, 0)

    steps = [(seeds, ARRIVED)]
    steps += [(corner(down, dx, dy), (dy + 1) << 2 | (dx + 1)) for dx, dy in QUADRANTS]
    steps += [(down[dx, dy], (dy + 1) << 2 | (dx + 1)) for dx, dy in AXES]
    steps += [(np.full_like(seeds, grid.ALL), 1 << 2 | 1)]  # no route: stay
    planes, undecided = np.zeros((8, *seeds.shape), "<u4"), np.full_like(seeds, grid.ALL)
    for cells, code in steps:
        planes[[bit for bit in range(4) if code >> bit & 1]] |= cells & undecided
        undecided &= ~cells
    planes[4:] = [corner(not_up, *quadrant) for quadrant in QUADRANTS]
    bits = np.unpackbits(planes.view(np.uint8), -1, bitorder="little").view(np.uint64)
    return np.bitwise_or.reduce([bits[bit] << np.uint64(bit) for bit in range(8)]).view(np.uint8)
