"""Random maps of any size, beside the original's rivers."""

import zlib
from collections.abc import Callable

import numpy as np
from numpy.random import RandomState  # the one stream that NumPy promises never to change
from scipy import ndimage

from jaxrts.game.scenarios.drawing import Ground

Generator = Callable[[RandomState, int], Ground | None]  # None rejects the draw


def generate(generator: Generator, count: int, split: str, size: int) -> list[Ground]:
    """The first `count` maps of a split. A checksum of the terrain keeps the splits apart."""
    dice = RandomState(zlib.crc32(split.encode()))
    found: dict[bytes, Ground] = {}
    while len(found) < count:
        ground = generator(dice, size)
        if ground and zlib.crc32(ground.land.tobytes()) % 2 == (split == "eval"):
            found.setdefault(ground.land.tobytes(), ground)
    return list(found.values())


def lakes(dice: RandomState, size: int) -> Ground | None:
    """Lakes between bases at opposite edges, and three mines a side. Half a turn maps it onto
    itself, so it favours neither player."""
    land, last = np.ones((size, size), bool), size - 1
    for x, y, w, h in dice.randint([0, 0, 1, 1], [size, size, 5, 5], (size // 3, 4)):
        land[y : y + h, x : x + w] = False
    x, y = dice.permutation([dice.randint(2, last - 1), dice.choice([2, last - 2])]).tolist()
    land[y - 2 : y + 3, x - 2 : x + 3] = land[::-1, ::-1][y - 2 : y + 3, x - 2 : x + 3] = True
    land = _part_at(land & land[::-1, ::-1], x, y)
    if not land[last - y, last - x]:
        return None
    ys, xs = np.indices(land.shape)
    distance = abs(xs - x) + abs(ys - y)
    own_half = land & (distance < distance[::-1, ::-1])
    mines = []
    for steps in 3, 4, 6:
        options = np.argwhere(own_half & (distance == steps)).tolist()
        if not options:
            return None
        mine_y, mine_x = options[dice.randint(len(options))]
        mines += [(mine_x, mine_y), (last - mine_x, last - mine_y)]
    dice.shuffle(mines)  # a mine's index must not say whose it is
    return Ground(land, ((x, y), (last - x, last - y)), mines)


def walls(dice: RandomState, size: int) -> Ground | None:
    """Straight walls, at least one of which cuts the line between the bases. No mines."""
    land = np.ones((size, size), bool)
    bases = dice.randint(1, size - 1, (2, 2))
    gap = abs(bases[1] - bases[0])
    if np.hypot(*gap) < 0.65 * size:
        return None
    for x, y, length, upright in dice.randint([0, 0, 2, 0], [size, size, 5, 2], (size // 6, 4)):
        (land.T if upright else land)[y, x : x + length] = False
    crossing = np.rint(bases[0] + dice.uniform(0.2, 0.6) * (bases[1] - bases[0])).astype(int)
    across, along = crossing if gap[0] > gap[1] else crossing[::-1]
    before, after = dice.randint(size // 3, size // 2, 2)
    (land.T if gap[0] > gap[1] else land)[across, max(along - before, 0) : along + after + 1] = 0
    land[[0, -1]] = land[:, [0, -1]] = True  # either way round a wall leads on
    (x, y), (enemy_x, enemy_y) = bases.tolist()
    if not land[y, x] or not _part_at(land, x, y)[enemy_y, enemy_x]:
        return None
    return Ground(_part_at(land, x, y), ((x, y), (enemy_x, enemy_y)), [])


def _part_at(land: np.ndarray, x: int, y: int) -> np.ndarray:
    """The land that can be reached from one land cell."""
    parts, _ = ndimage.label(land)
    return parts == parts[y, x]
