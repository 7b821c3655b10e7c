"""Recording a game of a match, and keeping the recording in files."""

from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxrts import files, view
from jaxrts.errors import InputError
from jaxrts.game import Game, Observation
from jaxrts.nets import NetworkGuide
from jaxrts.train import storage
from jaxrts.train.agents import Agent
from jaxrts.train.explain import Offer
from jaxrts.train.sitting import Sitting
from jaxrts.view import sights
from jaxrts.view.recording import FORMAT, Frame, Moment, Recording, Side, Sight

SUFFIXES = (".html", ".gif", ".png", ".json")


def record(
    game: Game,
    a: Agent,
    b: Agent,
    seed: int = 0,
    index: int = 0,
    *,
    names: tuple[str, str] = ("A", "B"),
) -> Recording:
    """Game `index` of `match(game, a, b, seed=seed)`, with every plan that was made in it."""
    sitting = Sitting(game, (a, b), seed, index)
    frames: list[Frame] = []
    moments: list[Moment] = []
    while True:
        for side in filter(sitting.due, (0, 1)):
            if sitting.planners[side]:
                offer = Offer(sitting, side)
                sitting.follow(side, offer.plan(None))
                moments.append(offer.moment(offer.preferred))
            else:
                sitting.think(side)
        state = sitting.position.state
        seen = sight_of(sitting, 0, moments), sight_of(sitting, 1, moments)
        mines = sights.mines(state.mine_cell, state.mine_amount)
        frames.append(Frame(tick=sitting.tick, sights=seen, mines=mines))
        if sitting.done:
            return assemble(sitting, names, frames, moments, f"game {index} of seed {seed}")
        sitting.decide()


def sight_of(
    sitting: Sitting, side: int, moments: list[Moment], numbers: np.ndarray | None = None
) -> Sight:
    """What a side sees now, with what its agent expects and has been told, if it has a coach."""
    obs, params = sitting.position.seen[side], sitting.agents[side].params
    mind: dict[str, Any] = {}
    if (planner := sitting.planners[side]) is not None:
        if plan := next((m.winner for m in reversed(moments) if m.side == side), None):
            value = plan.q if planner.config.simulations else None
            mind = {"value": value, "instruction": plan.instruction}
    elif isinstance(getattr(params, "guide", None), NetworkGuide):
        said = int(getattr(sitting.table.memories[side], "instruction", -1))
        mind = {
            "value": round(float(_value(params, obs)), 3),
            "instruction": params.domain.names.sentences[said] if said >= 0 else None,
        }
    return sights.sight(sitting.game.rules, obs, numbers).model_copy(update=mind)


def assemble(
    sitting: Sitting,
    names: tuple[str, str],
    frames: list[Frame],
    moments: list[Moment],
    caption: str = "",
) -> Recording:
    public = sights.setting(sitting.game, sitting.position.seen[0])
    public["outcome"] = int(sitting.position.outcome) if sitting.done else None
    return Recording(names=names, caption=caption, frames=frames, moments=moments, **public)


def check_output(path: Path, suffixes: tuple[str, ...] = SUFFIXES) -> None:
    """Refuses, before any game is played, a file that could not be written after it."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    if path.is_dir():
        raise InputError(f"{path} is a folder")


def save_recording(
    recording: Recording,
    path: str | Path,
    *,
    tick: int | None = None,
    until: int | None = None,
    fog: Side | None = None,
) -> None:
    """Writes a page, an animation, a picture or the data, by the suffix.

    A page opens at `tick`, an animation runs from it to `until`, and a picture shows it.
    """
    check_output(path := Path(path))
    match path.suffix.lower():
        case ".html":
            content = view.page(recording, tick, fog).encode()
        case ".gif":
            content = view.animation(recording, tick, until, fog)
        case ".png":
            content = view.picture(recording, tick, fog)
        case _:
            content = recording.model_dump_json().encode()
    with storage.replacing(path) as file:
        file.write(content)


def load_recording(path: str | Path) -> Recording:
    """One that was saved as .json."""
    return files.validate(Recording, storage.read_json(Path(path), FORMAT), path)


@jax.jit
def _value(params: Any, obs: Observation) -> Array:
    return params.guide.value(params.env, obs)
