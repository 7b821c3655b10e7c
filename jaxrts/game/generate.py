"""Random maps in the manner of the original: two rivers with fords, halls at opposite edges."""

import functools
import random
import zlib
from typing import Literal

import numpy as np
from scipy import ndimage

from jaxrts.game.grid import SIZE
from jaxrts.game.maps import MINE_AMOUNT, Layout, Maps, stack_layouts
from jaxrts.game.rules import HALL, PEASANT

Split = Literal["train", "eval"]
MINE_DISTANCES = ((1, 4), (4, 8), (8, 12), (16, 16), (16, 16), (16, 16))  # Manhattan, from a hall
YS, XS = np.mgrid[:SIZE, :SIZE]


@functools.lru_cache(maxsize=4)
def generate_maps(count: int = 1024, split: Split = "train", rivers: bool = True) -> Maps:
    return stack_layouts(generate_layouts(count, split, rivers))


def generate_layouts(count: int, split: Split = "train", rivers: bool = True) -> list[Layout]:
    """The first `count` maps of a split, all different.

    A checksum of the terrain assigns a map to a split, so the two never share one. Without rivers
    there is only one terrain, and the halls and mines stand in for it.
    """
    draw = _Dice(split)
    found: dict[bytes, Layout] = {}
    while len(found) < count:
        land, halls = _terrain(draw, rivers)
        if not land[halls[1][::-1]]:
            continue
        layout = None if rivers else _settle(draw, land, halls)
        identity = land.tobytes() if layout is None else repr((halls, layout.mines)).encode()
        if zlib.crc32(identity) % 2 == (split == "eval") and identity not in found:
            found[identity] = layout or _settle(draw, land, halls)
    return list(found.values())


class _Dice:
    """Draws built on `random.random`, the one stream that Python promises never to change."""

    def __init__(self, seed: str) -> None:
        self.uniform = random.Random(seed).random

    def __call__(self, low: int, high: int) -> int:
        return low + int(self.uniform() * (high - low + 1))


def _river(draw: _Dice) -> np.ndarray:
    """A river from left to right, as a [y, x] plane."""
    joints = [10 * draw(1, 2) for _ in range(4)]
    course = np.rint(np.interp(XS[0], (0, 10, 20, 30), joints))
    water = (YS - course >= 0) & (YS - course <= 1)
    without_ford = draw(0, 5)  # half the rivers have a ford in all three stretches
    for stretch in range(3):
        if stretch != without_ford:
            length = draw(2, 4)
            start = 10 * stretch + draw(1, 9 - length)
            water[:, start : start + length] = False
    return water


def _terrain(draw: _Dice, rivers: bool) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """The land that can be reached from the first hall, and both halls as (x, y)."""
    land = ~(_river(draw) | _river(draw).T) if rivers else np.ones((SIZE, SIZE), bool)
    halls = [(draw(2, 29), draw(2, 4)), (draw(2, 29), SIZE - 1 - draw(2, 4))]
    if draw(0, 1):
        halls = [(y, x) for x, y in halls]
    if draw(0, 1):
        halls.reverse()
    for x, y in halls:
        land[max(y - 4, 0) : y + 5, max(x - 4, 0) : x + 5] = True
    parts, _ = ndimage.label(land)
    return parts == parts[halls[0][::-1]], halls


def _settle(draw: _Dice, land: np.ndarray, halls: list[tuple[int, int]]) -> Layout:
    free = land.copy()
    for x, y in halls:
        free[y, x] = False
    inland = np.zeros_like(land)
    inland[1:-1, 1:-1] = land[:-2, 1:-1] & land[2:, 1:-1] & land[1:-1, :-2] & land[1:-1, 2:]

    def claim(allowed: np.ndarray) -> list[tuple[int, int]]:
        cells = np.flatnonzero(allowed & free)
        if len(cells) == 0:
            return []
        y, x = divmod(int(cells[draw(0, len(cells) - 1)]), SIZE)
        free[y, x] = False
        return [(x, y)]

    mines, entities = [], []
    for x, y in halls:
        dx, dy = abs(XS - x), abs(YS - y)
        for low, high in MINE_DISTANCES:
            mines += claim(inland & (dx + dy == draw(low, high)))
        peasants = [cell for _ in range(3) for cell in claim((dx <= 5) & (dy <= 5))]
        entities.append([(HALL, x, y), *((PEASANT, *cell) for cell in peasants)])
    mines.sort(key=lambda _: draw.uniform())  # a mine's index must not say whose it is
    expected = np.stack([_opposite_edges(*hall) for hall in halls])
    return Layout(land, entities, [(*cell, MINE_AMOUNT) for cell in mines], expected=expected)


def _opposite_edges(x: int, y: int) -> np.ndarray:
    """Every cell where the generator could have put the enemy of a hall at (x, y)."""
    cells = np.zeros((SIZE, SIZE), bool)
    for plane, across in (cells, y), (cells.T, x):
        plane[27:30, 2:30] |= across <= 4
        plane[2:5, 2:30] |= across >= 27
    return cells
