"""An observation as arrays for a network: a table of entities, map planes, or a picture.

Each function reads one `Observation` and the public rules, so none can show what the fog hides.
Floats are float32 from 0 to 1. Images are indexed [y, x, channel].
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts.arrays import lookup, take
from jaxrts.game import fog, grid
from jaxrts.game.maps import Maps
from jaxrts.game.rules import EMPTY, KINDS, TOWER, Rules
from jaxrts.game.state import FIND_MINES, ORDERS, RETREAT, Enemies, Observation, Units

SIDES = ("own", "enemy", "mine")
ENTITY_FEATURES = (*SIDES, "x", "y", "health", "visible", "ready", *KINDS, *ORDERS)
PLANES = (
    *("land", "visible", "explored", "mine", "own health", "enemy health"),
    *(f"{side} {kind}" for side in SIDES[:2] for kind in KINDS),
)

_SURFACES = (0, 0, 0), (52, 96, 140), (132, 172, 100)  # off the map, water, land
_LIGHT = 3, 5, 8  # eighths: unexplored, out of sight, in sight
_GROUND = np.array([np.array(rgb) * light // 8 for rgb in _SURFACES for light in _LIGHT], np.int32)
_SIDE_COLOURS = np.array([[20, 60, 255], [255, 20, 20], [255, 208, 0]], np.int32)
_KIND_COLOURS = np.array(
    [
        [255, 255, 255], [0, 255, 255], [255, 0, 255], [255, 140, 0], [0, 255, 0],
        [130, 0, 200], [140, 80, 20], [255, 255, 0], [0, 0, 0], [0, 130, 130],
        [120, 120, 120], [255, 180, 180], [190, 190, 255], [255, 240, 150],  # the last: a mine
    ],
    np.int32,
)  # fmt: skip


class Frame(NamedTuple):
    """The square of cells that an image shows. `size` fixes its shape, so it cannot be traced."""

    size: int = grid.SIZE
    centre: Array | None = None  # a cell; without one, the square starts at the map's top left

    def corner(self) -> tuple[Array | int, Array | int]:
        if self.centre is None:
            return 0, 0
        x, y = grid.cell_xy(self.centre)
        return x - self.size // 2, y - self.size // 2

    def xy(self) -> tuple[Array, Array]:
        """The map's coordinates of each column [1, size] and each row [size, 1]."""
        (x, y), steps = self.corner(), jnp.arange(self.size)
        return x + steps[None], y + steps[:, None]

    def of(self, rows: Array) -> Array:
        """[size, size] bool: a set of cells."""
        return contains_xy(rows, *self.xy())

    def locate(self, cell: Array, present: Array) -> Array:
        """Where cells fall in the flattened square, or past its end if outside it or absent."""
        (x, y), (left, top) = grid.cell_xy(cell), self.corner()
        x, y = x - left, y - top
        inside = present & (jnp.minimum(x, y) >= 0) & (jnp.maximum(x, y) < self.size)
        return jnp.where(inside, y * self.size + x, self.size**2)


WHOLE = Frame()


class _Things(NamedTuple):
    """[2 S + M] the player's slots, the enemy's, and then the mines."""

    side: np.ndarray  # an index of SIDES
    present: Array
    kind: Array  # EMPTY for a mine
    position: Array
    health: Array


def entities(rules: Rules, obs: Observation) -> Array:
    """[2 S + M, ENTITY_FEATURES] the player's slots, the enemy's, then the mines; 0 where empty."""
    things = _things(rules, obs)
    others = len(things.side) - len(obs.units.kind)
    in_sight = fog.visible_rows(obs.units, rules.sight)
    columns = [
        _one_hot(things.side, len(SIDES)),
        (grid.coordinates(things.position) + 0.5) / grid.SIZE,
        things.health[:, None],
        grid.contains(in_sight, grid.cell_of(things.position))[:, None],
        jnp.pad(obs.units.cooldown == 0, (0, others))[:, None],
        _one_hot(things.kind, len(KINDS)),
        _one_hot(jnp.pad(obs.units.order, (0, others), constant_values=-1), len(ORDERS)),
    ]
    return jnp.concatenate(columns, 1, dtype=jnp.float32) * things.present[:, None]


def scalars(rules: Rules, obs: Observation) -> Array:
    """[107] what has no place on the map: money, time, counts by kind and standing commands."""
    standing = obs.standing
    parts = [
        _squash(obs.money, 500),
        jnp.minimum(obs.tick / rules.time_limit, 1),
        _squash(jnp.stack([obs.own_count, obs.making, obs.enemy_count]), 4),
        _squash(jnp.stack([standing.peasants, standing.quota]), 4),
        _one_hot(jnp.stack([standing.train, standing.build]), len(KINDS)),
        _one_hot(standing.errand[None], FIND_MINES + 1),
        _one_hot(standing.stance, RETREAT + 1),
    ]
    return jnp.concatenate([part.reshape(-1) for part in parts], dtype=jnp.float32)


def planes(rules: Rules, obs: Observation, frame: Frame = WHOLE, kinds: bool = True) -> Array:
    """[size, size, PLANES], or the first 6 without `kinds`. A cell shows its best health."""
    count = len(PLANES) if kinds else PLANES.index("own peasant")
    things, cells = _things(rules, obs), frame.size**2
    index = frame.locate(grid.cell_of(things.position), things.present)
    health_plane = np.array([PLANES.index(n) for n in ("own health", "enemy health", "mine")])
    first_kind = PLANES.index("own peasant") + len(KINDS) * things.side
    kind_plane = jnp.where(things.kind == EMPTY, len(PLANES), first_kind + things.kind)
    sets = obs.land, fog.visible_rows(obs.units, rules.sight), obs.explored
    ground = jnp.stack([frame.of(rows) for rows in sets], -1) & _on_map(obs, frame)[..., None]
    image = jnp.pad(ground.reshape(cells, -1), ((0, 0), (0, count - len(sets))))
    image = image.astype(jnp.float32)
    image = image.at[index, health_plane[things.side]].max(things.health, mode="drop")
    image = image.at[index, kind_plane].set(1, mode="drop")
    return image.reshape(frame.size, frame.size, -1)


def pixels(rules: Rules, obs: Observation, frame: Frame = WHOLE, scale: int = 4) -> Array:
    """[size x scale, size x scale, 3] uint8 RGB.

    The player is blue, the enemy red and mines gold, all darker as they wear down. From a scale of
    3, the middle of a cell has the colour of the kind. Ground is darker out of sight, and darker
    still until explored. A cell shows a building before a unit, and an enemy before the player's.
    """
    things = _things(rules, obs)
    index = frame.locate(grid.cell_of(things.position), things.present)
    rank = (1 + ((things.kind >= TOWER) * 2 + things.side + 1) * (things.kind != EMPTY)) << 24
    shade = (96 + 160 * things.health).astype(jnp.int32)

    def paint(colours: Array, below: Array) -> Array:
        words = below.reshape(-1).at[index].max(rank | _pack(colours), mode="drop")
        return words.reshape(below.shape) & 0xFFFFFF

    in_sight = frame.of(fog.visible_rows(obs.units, rules.sight))
    surface = _on_map(obs, frame) * (1 + frame.of(obs.land))
    ground = lookup(_pack(_GROUND), 3 * surface + frame.of(obs.explored) + in_sight)
    rim = paint(_SIDE_COLOURS[things.side] * shade[:, None] >> 8, ground)
    core = paint(jnp.asarray(_KIND_COLOURS)[things.kind], rim)
    inner = np.zeros((1, scale, 1, scale), bool)
    inner[:, 1:-1, :, 1:-1] = True
    words = jnp.where(inner, core[:, None, :, None], rim[:, None, :, None])
    return lax.bitcast_convert_type(words.reshape(frame.size * scale, -1), jnp.uint8)[..., :3]


def health(rules: Rules, side: Units | Enemies) -> Array:
    """Hit points as a share of the kind's, and 0 for an empty slot."""
    return jnp.minimum(side.hp / jnp.maximum(lookup(rules.hp, side.kind), 1), 1)


def contains_xy(rows: Array, x: Array, y: Array) -> Array:
    """Whether a set of cells holds (x, y), which may lie off the grid."""
    word = take(rows, y & (grid.SIZE - 1))
    return ((x | y) & -grid.SIZE == 0) & ((word >> x.astype(jnp.uint32)) & 1 == 1)


def map_size(maps: Maps) -> int:
    """The side of the smallest `Frame` that shows every map of a bank whole. Not for use in jit."""
    return int(np.max(divmod(np.asarray(maps.extent), grid.SIZE))) + 1


def _things(rules: Rules, obs: Observation) -> _Things:
    own, enemy, slots, mines = obs.units, obs.enemies, len(obs.units.kind), len(obs.mine_cell)
    left = _squash(jnp.maximum(obs.mine_amount, 0), 500)
    return _Things(
        side=np.repeat(np.arange(len(SIDES)), [slots, slots, mines]),
        present=jnp.concatenate([own.kind != EMPTY, enemy.kind != EMPTY, obs.mine_amount > 0]),
        kind=jnp.concatenate([own.kind, enemy.kind, jnp.full(mines, EMPTY)]),
        position=jnp.concatenate([own.position, enemy.position, grid.centre(obs.mine_cell)]),
        health=jnp.concatenate([health(rules, own), health(rules, enemy), left]),
    )


def _pack(colours: Array | np.ndarray) -> Array:
    """[N, 3] colours as one word each, which is twice as fast to draw with as three bytes."""
    return jnp.asarray(colours[:, 0] | (colours[:, 1] << 8) | (colours[:, 2] << 16))


def _on_map(obs: Observation, frame: Frame) -> Array:
    (x, y), (last_x, last_y) = frame.xy(), grid.cell_xy(obs.extent)
    return (x >= 0) & (x <= last_x) & (y >= 0) & (y <= last_y)


def _one_hot(index: Array | np.ndarray, count: int) -> Array:
    return jnp.arange(count)[None] == index[:, None]


def _squash(amount: Array, half: int) -> Array:
    """0 for nothing, 0.5 at `half`, and never above 1."""
    return amount / (amount + half)
