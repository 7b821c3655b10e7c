"""A state as a picture, which is how it shows itself in a notebook."""

import dataclasses
import gc
from typing import Any

import jax
import numpy as np
from PIL import Image

from jaxrts.game import Game, State
from jaxrts.view import board, pictures, sights, style
from jaxrts.view.canvas import Canvas
from jaxrts.view.recording import Frame, Recording, Side

STRIP = 26  # points, for the line under the map


def show(game: Game, state: State, fog: Side | None = None) -> Image.Image:
    """One state, with player 0 in blue. `fog` is a player. A notebook displays the result."""
    state, seen = jax.device_get((state, game.observe_both(state)))
    first, second = (jax.tree.map(lambda leaf, p=p: leaf[p], seen) for p in (0, 1))
    frame = Frame(
        tick=int(state.tick),
        sights=(sights.sight(game.rules, first), sights.sight(game.rules, second)),
        mines=sights.mines(state.mine_cell, state.mine_amount),
    )
    recording = Recording(names=("0", "1"), frames=[frame], **sights.setting(game, first))
    canvas, y = Canvas((board.SIZE, board.SIZE + STRIP), 1), board.SIZE + STRIP / 2
    board.Board(canvas, recording, fog).draw(frame.tick)
    canvas.text((board.SIZE - 4, y), f"tick {frame.tick:,}", anchor="rm")
    for player in (0, 1) if fog is None else (fog,):
        words = f"player {player}: money {frame.sight(player).money:,}"
        canvas.text((4 + 200 * player, y), words, colour=style.SIDES[player][0])
    return canvas.finish()


def state_png(state: State) -> bytes | None:
    """For `State._repr_png_`. None, which leaves the text, for a batch or an unknown map.

    A state holds only the number of its map, so its game is looked for among those that exist.
    """
    if not _is_array(state.tick, 0):
        return None
    games = [game for game in gc.get_objects() if type(game) is Game and _holds(game, state)]
    if len({np.asarray(game.maps.land[state.terrain]).tobytes() for game in games}) != 1:
        return None
    game = games[0]
    if any(not np.array_equal(other.rules.hp, game.rules.hp) for other in games):
        game = dataclasses.replace(game, rules=game.rules._replace(hp=0 * game.rules.hp))  # no bars
    return pictures.encode(show(game, state), "PNG")


def _holds(game: Game, state: State) -> bool:
    """Whether its map of that number has the state's mines, and expects halls where it does."""
    maps, terrain = game.maps, int(state.terrain)
    return (
        _is_array(getattr(maps, "land", None), 2)
        and all(_is_array(getattr(game.rules, n, None), d) for n, d in (("hp", 1), ("sight", 0)))
        and game.slots == state.units.kind.shape[1]
        and terrain < len(maps.land)
        and np.array_equal(np.asarray(maps.mine_cell)[terrain], state.mine_cell)
        and np.array_equal(np.asarray(maps.expected)[terrain], state.expected)
    )


def _is_array(value: Any, axes: int) -> bool:
    """JAX also fills records with tracers and shapes."""
    real = isinstance(value, jax.Array | np.ndarray | np.generic)
    return real and not isinstance(value, jax.core.Tracer) and value.ndim == axes
