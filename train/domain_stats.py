"""How a domain fares in play: its tasks, its methods, and the promises of its operators."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxrts.arrays import NONE
from jaxrts.errors import InputError
from jaxrts.game import Game
from jaxrts.htn import Decomposition, Status
from jaxrts.htn.mistakes import split_name
from jaxrts.htn.replaying import promised, revisit
from jaxrts.train.agents import Agent
from jaxrts.train.players import Planner
from jaxrts.train.watching import Record, watch

TOLERANCE = 0.1  # of the promised change
TASK = ("proposed", "stuck", "over_limit", "chosen", "games", "won")
METHOD = ("met", "applied", "kept", "chosen", "games", "won")
Row = dict[str, Any]


def domain_stats(
    game: Game,
    planner: Planner,
    opponent: Agent,
    games: int = 100,
    seed: int = 0,
    *,
    grounded: bool = False,
    progress: Callable[[int], None] | None = None,
) -> dict[str, Any]:
    """The summary of a match, with a `Tally`'s tables. docs/domains.md explains the columns."""
    tally, lock = Tally(planner, grounded), threading.Lock()

    def take(record: Record, outcome: int) -> None:
        with lock:
            tally.add(record, outcome)
        if progress:
            progress(1)

    return watch(game, planner, opponent, games, seed, take).summary() | tally.tables()


class Tally:
    """Counts over games. Unless `grounded`, a task with parameters has one row for all values."""

    def __init__(self, planner: Planner, grounded: bool = False) -> None:
        if not planner.config.htn:
            raise InputError("this agent decomposes no tasks: give htn or htn:RUN")
        self._domain, self._facts = jax.device_get(planner.domain), planner.env.fact_names
        self._names = self._domain.names
        self._label = [name if grounded else split_name(name)[0] for name in self._names.tasks]
        self._tasks: dict[str, Counter[str]] = defaultdict(Counter)
        self._methods: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._operators: dict[int, Counter[str]] = defaultdict(Counter)
        self._effects: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)

    def add(self, record: Record, outcome: int) -> None:
        plans, found = record.plans, record.plans.decomposition
        assert isinstance(found, Decomposition)
        # Padding repeats the first candidate, or else is a task that cannot start.
        repeated = np.tril(plans.task[:, :, None] == plans.task[:, None], -1).any(-1)
        plan, row = np.nonzero(record.live[:, :1] & ~repeated)
        tasks, ways = np.asarray(found.tasks[plan, row]), np.asarray(found.ways[plan, row])
        visits = revisit(self._domain, record.facts[plan, 0], tasks)
        played: dict[int, Counter[str]] = {}  # the rows of this game's choices, each once
        for i in np.flatnonzero(visits.applies[:, 0].any(-1)):
            valid, status = plans.valid[plan[i], row[i]], found.status[plan[i], row[i]]
            chosen = bool(valid and row[i] == plans.chosen[plan[i]])
            counts = [self._tasks[self._label[tasks[i, 0]]]]
            counts[0].update(proposed=1, stuck=int(status == Status.STUCK))
            counts[0].update(over_limit=int(status == Status.OVER_LIMIT))
            counts += self._add_methods(tasks[i], ways[i], visits.applies[i], bool(valid))
            if chosen:
                for count in counts:
                    count["chosen"] += 1
                    played[id(count)] = count
                self._add_steps(record, plan[i], tasks[i], visits.facts[i])
        for count in played.values():
            count.update(games=1, won=int(outcome > 0))

    def _add_methods(
        self, tasks: np.ndarray, ways: np.ndarray, applies: np.ndarray, valid: bool
    ) -> list[Counter[str]]:
        """Counts one decomposition, and returns the rows of the methods that it kept."""
        kept = []
        for task, taken, holds in zip(tasks.tolist(), ways.tolist(), applies.tolist(), strict=True):
            if task != NONE and self._domain.action[task] == NONE:
                for way, name in enumerate(self._names.ways[task]):
                    count = self._methods[self._label[task], name]
                    count.update(met=1, applied=int(holds[way]), kept=int(valid and way == taken))
                    kept += [count] * (valid and way == taken)
        return kept

    def _add_steps(
        self, record: Record, plan: int, tasks: np.ndarray, abstract: np.ndarray
    ) -> None:
        """Sets each operator of a chosen plan against the facts of the real game."""
        steps, known = record.live.shape[1], len(self._facts)
        facts, live = record.facts.reshape(-1, known), np.append(record.live, [False] * steps)
        operators = np.flatnonzero((tasks != NONE) & (self._domain.action[tasks] != NONE))
        for now, visit in enumerate(operators, plan * steps):
            if not live[now]:
                return
            task = int(tasks[visit])
            self._operators[task].update(given=1, refused=int(not record.legal.flat[now]))
            if not live[now + steps]:
                continue
            before = np.concatenate([facts[now], abstract[visit, known:]])
            changed, values = promised(self._domain, tasks[visit, None], before[None])
            for fact, value in zip(changed[0].tolist(), values[0].tolist(), strict=True):
                if 0 <= fact < known:
                    start, soon, later = facts[[now, now + 1, now + steps], fact].tolist()
                    missed = abs(soon - value) > TOLERANCE * abs(value - start) + 1e-3
                    sums = {"times": 1, "differed": int(missed), "promised": value - start}
                    sums |= {"next_step": soon - start, "next_period": later - start}
                    self._effects[task, fact].update(sums)

    def tables(self) -> dict[str, list[Row]]:
        names, compound = self._names, np.flatnonzero(self._domain.action == NONE)
        methods = dict.fromkeys((self._label[t], way) for t in compound for way in names.ways[t])
        return {
            "tasks": [
                {"task": task} | {key: self._tasks[task][key] for key in TASK}
                for task in dict.fromkeys(self._label[: names.named])
            ],
            "methods": [
                {"task": task, "method": way} | {k: self._methods[task, way][k] for k in METHOD}
                for task, way in methods
            ],
            "operators": [
                {"operator": names.tasks[task], **count}
                for task, count in sorted(self._operators.items())
            ],
            "effects": [
                {"operator": names.tasks[task], "fact": self._facts[fact]}
                | {key: sums[key] for key in ("times", "differed")}
                | {
                    key: round(sums[key] / sums["times"], 3)
                    for key in ("promised", "next_step", "next_period")
                }
                for (task, fact), sums in sorted(self._effects.items())
            ],
        }
