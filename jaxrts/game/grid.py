"""Cells, positions and sets of cells, in the integer forms that the simulator computes with.

A *cell* is `y * 32 + x`. A *position* packs two 13-bit coordinates in 1/256 of a cell, so the game
is exact integer arithmetic. *Rows* are a set of cells as 32 uint32 words: bit x of word y.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

SIZE = 32
CELLS = SIZE * SIZE
FINE = 256  # position units to a cell
POSITION_BITS = 26
ALL = np.uint32(0xFFFFFFFF)
FAR = 1 << 30  # a sort key above every real one
NONE = -1  # no slot, mine or cell


def cell_at(x: Array, y: Array) -> Array:
    return y * SIZE + x


def cell_xy(cell: Array) -> tuple[Array, Array]:
    return cell & 31, (cell >> 5) & 31


def position_at(x: Array, y: Array) -> Array:
    return x | (y << 13)


def fine_xy(position: Array) -> tuple[Array, Array]:
    return position & 8191, (position >> 13) & 8191


def centre(cell: Array) -> Array:
    """The position in the middle of a cell."""
    x, y = cell_xy(cell)
    return position_at(x * FINE + FINE // 2, y * FINE + FINE // 2)


def cell_of(position: Array) -> Array:
    return ((position >> 8) & 31) | ((position >> 16) & (31 << 5))


def coordinates(position: Array) -> Array:
    """[..., 2] float32 (x, y) in cells, with cell centres at whole numbers."""
    return jnp.stack(fine_xy(position), -1) / FINE - 0.5


def distance2(a: Array, b: Array) -> Array:
    """The squared distance between two cells."""
    (ax, ay), (bx, by) = cell_xy(a), cell_xy(b)
    return (ax - bx) ** 2 + (ay - by) ** 2


def contains(rows: Array, cell: Array) -> Array:
    x, y = cell_xy(cell)
    word = rows.at[y].get(mode="promise_in_bounds", wrap_negative_indices=False)
    return (word >> x.astype(jnp.uint32)) & 1 == 1


def to_rows(plane: np.ndarray) -> np.ndarray:
    """[..., 32, 32] bool as [..., 32] rows, on the host."""
    return np.ascontiguousarray(np.packbits(plane, -1, bitorder="little")).view("<u4")[..., 0]


def to_plane(rows: Array) -> Array:
    """[32] rows as a [32, 32] bool plane, indexed [y, x]."""
    return (rows[:, None] >> jnp.arange(SIZE, dtype=jnp.uint32)[None]) & 1 == 1


def nearest_in(rows: Array, cell: Array) -> Array:
    """The member of `rows` nearest to `cell`, or NONE if there is none."""
    x, y = cell_xy(cell)
    shift = x.astype(jnp.uint32)
    left, right = rows << (31 - shift), rows >> shift
    to_left = jnp.where(left == 0, 99, lax.clz(left).astype(jnp.int32))
    to_right = jnp.where(right == 0, 99, 31 - lax.clz(right & -right).astype(jnp.int32))
    dx, ys = jnp.where(to_left < to_right, -to_left, to_right), jnp.arange(SIZE)
    key = ((dx**2 + (ys - y) ** 2) << 10) | cell_at(x + dx, ys)
    return pick(key, rows != 0, 10)


def pick(key: Array, allowed: Array, bits: int) -> Array:
    """The low `bits` of the smallest allowed key on the last axis, or NONE.

    One integer minimum does the work of an argmin and a gather, many times faster.
    """
    best = jnp.min(jnp.where(allowed, key, FAR), -1)
    return jnp.where(best == FAR, NONE, best & ((1 << bits) - 1))


def lookup(table: Array, index: Array) -> Array:
    """`table[index]` for a short table, and 0 outside it. Selects vectorise; a gather does not."""
    found = jnp.zeros(jnp.shape(index), table.dtype)
    for row in range(len(table)):
        found = jnp.where(index == row, table[row], found)
    return found


def take(table: Array, index: Array) -> Array:
    """`table[index]` for indices known to be in range."""
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def rank(mask: Array) -> Array:
    """How many entries of `mask` are set before each one. Faster than a cumulative sum."""
    slot = np.arange(len(mask))
    bit = np.uint32(1) << (slot % 32).astype(np.uint32)
    before = jnp.zeros(len(mask), jnp.uint32)
    for word in range(slot[-1] // 32 + 1):
        bits = jnp.sum(jnp.where(mask & (slot // 32 == word), bit, 0), dtype=jnp.uint32)
        below = np.where(slot // 32 == word, bit - 1, ALL * (slot // 32 > word))
        before += lax.population_count(bits & below.astype(np.uint32))
    return before.astype(jnp.int32)
