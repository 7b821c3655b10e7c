"""Recorded play as a NumPy .npz file, with no pickles. docs/formats.md lists its arrays."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxrts.errors import InputError
from jaxrts.train import selfplay, storage
from jaxrts.train.recipe import Recipe
from jaxrts.train.replay import Replay

FORMAT = 1


def save_dataset(path: str | Path, data: Replay, recipe: Recipe, *, replace: bool = False) -> None:
    """Writes periods that lie along one leading axis. An existing file needs `replace`."""
    arrays = storage.named(data.periods) | _names(recipe) | {"value": data.value}
    storage.write_npz(Path(path) if replace else storage.require_new(Path(path)), arrays, FORMAT)


def load_dataset(path: str | Path, recipe: Recipe) -> Replay:
    """The periods of a file, checked against the recipe's environment, domain and period."""
    path = Path(path)
    arrays = storage.read_npz(path, FORMAT, "a dataset")
    for name, words in _names(recipe).items():
        if arrays.get(name, np.array([])).tolist() != words.tolist():
            raise InputError(f"{path}: its {name} are not those of this domain and game")
    count = arrays.get("value", np.zeros(0)).size
    if count == 0:
        raise InputError(f"{path} holds no periods")
    like = jax.tree.map(
        lambda x: jax.ShapeDtypeStruct((count, *x.shape[1:]), x.dtype), _blank(recipe)
    )
    data = Replay(
        storage.fill(like, arrays, path),
        storage.fill({"value": like.result}, arrays, path)["value"],
    )
    env, periods = recipe.planner.env, data.periods
    obs = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape[2:], x.dtype), periods.obs)
    parameters = jax.eval_shape(lambda env, obs: env.legal_parameters(obs, 0), env, obs).size
    ranges = {
        "action": (0, len(env.action_names) - 1),
        "parameter": (0, parameters - 1),
        "instruction": (0, len(recipe.planner.domain.sentence_task) - 1),
        "tasks": (0, 1.001),
        "value": (-1.001, 1.001),
    }
    for name, (low, high) in ranges.items():
        if not ((arrays[name] >= low) & (arrays[name] <= high)).all():
            raise InputError(f"{path}: {name} must lie from {low:.0f} to {high:.0f}")
    return data


def as_buffer(path: str | Path, recipe: Recipe) -> tuple[Recipe, Replay]:
    """A file's periods as full replay buffers [groups, periods, lanes], and the recipe to match."""
    data, groups = load_dataset(path, recipe), recipe.phase.groups
    plans = math.ceil(len(data.value) / (groups * recipe.lanes))
    index = np.arange(groups * plans * recipe.lanes).reshape(groups, plans, -1) % len(data.value)
    phase = dataclasses.replace(recipe.phase, plans=plans, history=1)
    return recipe._replace(phase=phase), jax.tree.map(lambda leaf: leaf[index], data)


def _names(recipe: Recipe) -> dict[str, np.ndarray]:
    names = recipe.planner.domain.names
    return {
        "sentences": np.array(names.sentences),
        "task_names": np.array(names.tasks[: names.named]),
        "action_names": np.array(recipe.planner.env.action_names),
    }


def _blank(recipe: Recipe) -> selfplay.Period:
    def blank(planner: Any) -> selfplay.Period:
        games = selfplay.start_games(planner.env, recipe.seats, jax.random.key(0))
        return selfplay.blank_period(planner, recipe.seats, games)

    return jax.eval_shape(blank, recipe.planner)
