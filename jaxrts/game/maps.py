"""Banks of maps: terrain, which is public, and starting positions, which are not."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrts.game import grid
from jaxrts.game.grid import SIZE
from jaxrts.game.paths import Paths, build_paths
from jaxrts.game.rules import EMPTY

MINES = 12  # mine slots in every game
MINE_AMOUNT = 1000


class Layout(NamedTuple):
    """One map on the host. A map smaller than 32 x 32 fills the top left corner."""

    land: np.ndarray  # [height, width] bool, indexed [y, x]
    entities: Sequence[Sequence[tuple[int, int, int]]]  # for each player, (kind, x, y)
    mines: Sequence[tuple[int, int, int]] = ()  # (x, y, amount)
    money: tuple[int, int] = (500, 500)
    # [2, height, width] bool: where each player may expect the enemy's hall. Default: any land.
    expected: np.ndarray | None = None


class Maps(NamedTuple):
    """N maps with up to E starting entities a side. A game stores only its index in here."""

    land: Array  # [N, 32] rows
    extent: Array  # [N] the cell in the far corner
    paths: Paths
    expected: Array  # [N, 2, 32] rows
    kind: Array  # [N, 2, E], EMPTY as padding
    cell: Array  # [N, 2, E]
    money: Array  # [N, 2]
    mine_cell: Array  # [N, 12]
    mine_amount: Array  # [N, 12], 0 as padding


def stack_layouts(layouts: Sequence[Layout]) -> Maps:
    """Puts layouts into arrays and finds their paths."""
    count = len(layouts)
    width = max(len(side) for layout in layouts for side in layout.entities)
    land = np.zeros((count, SIZE, SIZE), bool)
    expected = np.zeros((count, 2, SIZE, SIZE), bool)
    extent = np.zeros(count, np.int32)
    entities = np.tile(np.array([EMPTY, 0, 0], np.int32), (count, 2, width, 1))
    mines = np.zeros((count, MINES, 3), np.int32)
    for index, layout in enumerate(layouts):
        h, w = layout.land.shape
        land[index, :h, :w], extent[index] = layout.land, (h - 1) * SIZE + w - 1
        expected[index, :, :h, :w] = layout.land if layout.expected is None else layout.expected
        mines[index, : len(layout.mines)] = np.reshape(layout.mines, (-1, 3))
        for player, side in enumerate(layout.entities):
            entities[index, player, : len(side)] = np.reshape(side, (-1, 3))
    return Maps(
        land=jnp.asarray(grid.to_rows(land)),
        extent=jnp.asarray(extent),
        paths=build_paths(land),
        expected=jnp.asarray(grid.to_rows(expected & land[:, None])),
        kind=jnp.asarray(entities[..., 0]),
        cell=jnp.asarray(entities[..., 2] * SIZE + entities[..., 1]),
        money=jnp.asarray(np.array([layout.money for layout in layouts], np.int32)),
        mine_cell=jnp.asarray(mines[..., 1] * SIZE + mines[..., 0]),
        mine_amount=jnp.asarray(mines[..., 2]),
    )
