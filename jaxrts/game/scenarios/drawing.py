"""Maps drawn in ASCII."""

from typing import NamedTuple

import numpy as np

from jaxrts.game.grid import SIZE
from jaxrts.game.maps import MINES

WATER, MINE, BASES = "~#", "$", "01"
LEGEND = "'.' land, '~' or '#' water, '$' a mine, '0' and '1' the players' bases"

Point = tuple[int, int]  # (x, y)


class Ground(NamedTuple):
    """A map before anyone stands on it."""

    land: np.ndarray  # [height, width] bool
    bases: tuple[Point | None, ...]  # by player
    mines: list[Point]


def read_drawing(drawing: str) -> Ground:
    """Rows run from y = 0 down. Blank lines and spaces are ignored."""
    rows = ["".join(line.split()) for line in drawing.splitlines() if line.strip()]
    if not rows:
        raise ValueError("map.drawing: it is empty")
    width = max({len(row): None for row in rows}, key=[len(row) for row in rows].count)
    for y, row in enumerate(rows):
        if len(row) != width:
            raise ValueError(f"map.drawing: row y = {y} has {len(row)} cells, not {width}")
    if max(width, len(rows)) > SIZE:
        raise ValueError(f"map.drawing: {width} x {len(rows)} is larger than {SIZE} x {SIZE}")
    cells = np.array([list(row) for row in rows])

    def find(mask: np.ndarray) -> list[Point]:
        return [(x, y) for y, x in np.argwhere(mask).tolist()]

    for x, y in find(~np.isin(cells, list("." + WATER + MINE + BASES))):
        raise ValueError(f"map.drawing: unknown sign {rows[y][x]!r} at {x, y}; use {LEGEND}")
    mines, bases = find(cells == MINE), [find(cells == sign) for sign in BASES]
    if len(mines) > MINES:
        raise ValueError(f"map.drawing: {len(mines)} mines, but a map holds at most {MINES}")
    for player, marks in enumerate(bases):
        if len(marks) > 1:
            raise ValueError(f"map.drawing: base {player} is at both {marks[0]} and {marks[1]}")
    land = ~np.isin(cells, list(WATER))
    return Ground(land, tuple(marks[0] if marks else None for marks in bases), mines)
