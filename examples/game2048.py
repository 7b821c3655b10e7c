"""pgx's 2048 behind `jaxrts.search.Environment`. docs/environments.md walks through it."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array

from jaxrts.arrays import NONE, select, static
from jaxrts.game.planning.features import Features

DOMAIN = Path(__file__).with_suffix(".toml")
PGX = pgx.make("2048")
DIRECTIONS = ("left", "up", "right", "down")  # pgx's actions, and our parameters
# Each action, and the directions that it leaves to the search over parameters.
ACTIONS = {
    "continue": DIRECTIONS[:1],
    **{f"slide({direction})": (direction,) for direction in DIRECTIONS},
    "slide(inwards)": ("left", "down"),
}
TAKES = np.array([[d in directions for d in DIRECTIONS] for directions in ACTIONS.values()])
FLAGS = (*(f"can({d})" for d in DIRECTIONS), "cornered", "firm(floor)", "firm(wall)")
COUNTS = ("free", "pairs(across)", "pairs(upright)")
PAR = 4000  # the points at which a game's result is 0


class View(NamedTuple):
    """What the player sees: everything but the tiles to come."""

    game: pgx.State
    points: Array
    tick: Array
    passes: Array  # decisions without a move, since the game began or was imagined


class World(NamedTuple):
    view: View
    key: Array  # draws the new tiles; kept as plain integers, so that it can be stored
    move: Array  # the direction for the coming decision, or NONE


def board(view):
    """[4, 4] each tile's power of 2, and 0 for a free cell."""
    return jnp.argmax(view.game.observation, -1)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Game2048:
    """One player, and one move a decision. A move that is blocked only passes the time."""

    time_limit: int = static(3000)

    players = 1
    decision_ticks = 1
    action_names = tuple(ACTIONS)
    fact_names = (*FLAGS, *COUNTS)
    fact_ranges = dict.fromkeys(FLAGS, (0, 1)) | dict.fromkeys(COUNTS, (0, 16))

    # The real game.

    def init(self, key):
        board_key, key = jax.random.split(key)
        view = View(PGX.init(board_key), jnp.float32(0), jnp.int32(0), jnp.int32(0))
        return World(view, jax.random.key_data(key), jnp.int32(NONE))

    def observe(self, world, player):
        return world.view

    def command(self, world, player, action, parameter):
        return world._replace(move=jnp.where(action == 0, NONE, parameter))

    def advance(self, world, scripted):
        """The built-in player moves at random."""
        view = world.view
        key, move_key, tile_key = jax.random.split(jax.random.wrap_key_data(world.key), 3)
        legal = view.game.legal_action_mask
        at_random = jax.random.categorical(move_key, jnp.where(legal, 0.0, -jnp.inf))
        move = jnp.where(scripted[0], at_random, world.move)
        moves = (move != NONE) & legal[move]  # pgx would end the game on an illegal move
        game = select(moves, PGX.step(view.game, move, tile_key), view.game)
        points = view.points + moves * game.rewards[0]
        after = View(game, points, view.tick + 1, view.passes + ~moves)
        view = select(self.status(world)[0], view, after)
        return World(view, jax.random.key_data(key), jnp.int32(NONE))

    def status(self, world):
        view = world.view
        late = (view.tick >= self.time_limit) & ~view.game.terminated
        done = view.game.terminated | late
        return done, late, (done * (view.points - PAR) / (view.points + PAR))[None]

    # The planner's model of it.

    def imagine(self, view, key, count):
        view = view._replace(passes=jnp.int32(0))
        keys = jax.random.key_data(jax.random.split(key, count))
        return jax.vmap(lambda key: World(view, key, jnp.int32(NONE)))(keys)

    def simulate(self, world, improvise):
        return self.advance(world, jnp.asarray(improvise)[None])

    def score(self, world):
        """The share of free cells. A pass counts as the tile that it put off."""
        view = world.view
        free = jnp.maximum(jnp.sum(board(view) == 0) - view.passes, -8) / 16
        return jnp.where(view.game.terminated, -1.0, free)

    # What a domain and the networks get.

    def legal_actions(self, view):
        return jnp.any(TAKES & view.game.legal_action_mask[None], 1).at[0].set(True)

    def legal_parameters(self, view, action):
        return jnp.asarray(TAKES)[action]

    def suggest_parameters(self, view, action):
        """The open directions first, and of those the one with more pairs to merge."""
        across, upright = _pairs(board(view))
        return 10.0 * view.game.legal_action_mask + jnp.stack([across, upright, across, upright])

    def facts(self, view):
        tiles = board(view)
        lines = jnp.stack([tiles[-1], tiles[:, 0]])  # the floor and the left wall
        firm = jnp.all(lines > 0, 1) & jnp.all(lines[:, 1:] != lines[:, :-1], 1)
        parts = view.game.legal_action_mask, tiles[-1, 0] == tiles.max(), firm
        return jnp.hstack([*parts, jnp.sum(tiles == 0), *_pairs(tiles)], dtype=jnp.float32)

    def features(self, view):
        """The board as scalars, no entities, and a pointer type for each direction."""
        return Features(
            scalars=jnp.concatenate([board(view).ravel() / 8, self.facts(view) / 4]),
            entity_type=jnp.full((1, 1), NONE),
            entities=jnp.zeros((1, 1, 4)),
            pointer_type=jnp.arange(4),
            pointers=jnp.zeros((4, 4)),
        )


def _pairs(tiles):
    """Equal neighbours, across and upright."""
    return [jnp.sum((t[:, 1:] == t[:, :-1]) & (t[:, 1:] > 0)) for t in (tiles, tiles.T)]
