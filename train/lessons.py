"""The periods of a coached game, as a dataset that `train --demonstrations` learns from."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrts.arrays import at
from jaxrts.errors import InputError
from jaxrts.search import Plan
from jaxrts.train import selfplay, storage
from jaxrts.train.config import TrainConfig
from jaxrts.train.datasets import load_dataset, save_dataset
from jaxrts.train.players import Planner
from jaxrts.train.recipe import recipes
from jaxrts.train.recorder import check_output
from jaxrts.train.replay import Replay
from jaxrts.train.selfplay import Period


class Lessons:
    """One game's periods, and the file that they are added to. It may hold other games."""

    def __init__(self, planner: Planner, path: Path) -> None:
        self.path, self._planner = path, planner
        self._recipe = recipes(TrainConfig(planner=planner.config), planner.env, planner.domain)[1]
        self._periods: list[Period] = []
        self._written: dict[str, list[Replay]] = {}  # by the file's digest, what was not ours
        check_output(path, (".npz",))
        self._others()  # a file that does not fit is refused before the game, not after it

    def add(self, plan: Plan, seen: list[Any], result: float | None) -> None:
        """A period that followed `plan`, with the observation before each of its decisions."""
        count = len(seen)
        padded = seen + seen[-1:] * (self._planner.period - count)
        period = _period(self._planner, plan, count, result is not None, np.float32(result or 0))
        obs = jax.tree.map(lambda *leaves: np.stack(leaves), *padded)
        self._periods.append(jax.device_get(period)._replace(obs=obs))

    def save(self, outlook: float) -> tuple[int, int]:
        """Returns the periods of this game, and of the file. A second save replaces the first.

        The value to learn is the game's result or, while there is none, the `outlook`.
        """
        if not self._periods:
            raise InputError("there is nothing to save before the first move")
        last, others = self._periods[-1], self._others()
        periods = jax.tree.map(lambda *leaves: np.stack(leaves), *self._periods)
        value: Any = np.full(len(self._periods), last.result if last.done else outlook, np.float32)
        data = jax.tree.map(lambda *parts: np.concatenate(parts), *others, Replay(periods, value))
        save_dataset(self.path, data, self._recipe, replace=True)
        self._written = {storage.digest(data): others}
        return len(value), len(data.value)

    def _others(self) -> list[Replay]:
        """What the file holds, without this game if it is still as we left it."""
        if not self.path.exists():
            return []
        held = load_dataset(self.path, self._recipe)
        return self._written.get(storage.digest(held), [held])


@jax.jit
def _period(planner: Planner, plan: Plan, count: Array, done: Array, result: Array) -> Period:
    """All but its observations. The coach is taught the task that was carried out."""
    seats, ages = selfplay.planning_seats("bots", planner.env.players), jnp.arange(planner.period)
    games = selfplay.start_games(planner.env, seats, jax.random.key(0))
    blank = at(selfplay.blank_period(planner, seats, games), 0)
    action, parameter = jax.vmap(planner.due, (None, 0))(plan.best, ages)
    return blank._replace(
        live=ages < count,
        action=action,
        parameter=parameter,
        instruction=plan.instruction[plan.chosen],
        tasks=blank.tasks.at[plan.task[plan.chosen]].set(plan.valid[plan.chosen] * 1.0),
        done=done,
        result=result,
    )
