"""Run folders. docs/formats.md describes what is in one."""

import dataclasses
import hashlib
import json
import logging
import shutil
from importlib import metadata
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxrts import files
from jaxrts.errors import InputError
from jaxrts.game.planning import MiniRTS
from jaxrts.game.scenario import Scenario, load_scenario
from jaxrts.htn import Domain, builtin_text, parse_domain
from jaxrts.nets import NetworkGuide, init_guide
from jaxrts.options import flatten
from jaxrts.search import Environment
from jaxrts.train import storage
from jaxrts.train.config import TrainConfig
from jaxrts.train.players import vocabulary
from jaxrts.train.recipe import networks_for

FORMAT = 1
PACKAGES = ("jaxrts", "jax", "jaxlib", "flax", "optax", "mctx", "orbax-checkpoint")
KEPT = 2  # checkpoints
NOT_STARTED = -1
# What may differ when a run is taken up again. Files count by their content, not their path.
MAY_CHANGE = ("generations", "evaluation_games", "scenario", "domain", "demonstration_file")
STATISTICS = ("cost", "hp", "speed", "range", "reload", "make_ticks", "damage")
log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Run:
    """A run, on disk or about to be. It needs nothing outside its folder, which can be moved."""

    folder: Path
    config: TrainConfig
    scenario: Scenario
    domain_text: str
    demonstration_digest: str | None = None

    @classmethod
    def of(cls, config: TrainConfig, folder: str | Path) -> "Run":
        """The run that a config describes. Nothing is written."""
        config.check()
        terrains = {"terrains": config.terrains} if config.terrains else {}
        text = builtin_text() if config.domain is None else files.read_text(config.domain)
        digest = config.demonstration_file and _file_digest(Path(config.demonstration_file))
        return cls(
            Path(folder).resolve(), config, load_scenario(config.scenario, **terrains), text, digest
        )

    @classmethod
    def open(cls, folder: str | Path) -> "Run":
        path = Path(folder).resolve() / "run.json"
        if not path.is_file():
            raise InputError(f"{path.parent} is not a run folder: it has no run.json")
        data = storage.read_json(path, FORMAT)
        if missing := {"config", "scenario", "domain"} - data.keys():
            raise InputError(f"{path} is damaged: it has no {missing.pop()}")
        config, scenario = (
            files.validate(TrainConfig, data["config"], path),
            load_scenario(data["scenario"]),
        )
        return cls(path.parent, config, scenario, data["domain"], data.get("demonstration_digest"))

    def domain(self, env: Environment) -> Domain:
        return parse_domain(self.domain_text, vocabulary(env), self.config.domain or "the domain")

    def metrics(self) -> list[dict[str, Any]]:
        """A row for each finished generation."""
        path = self.folder / "metrics.jsonl"
        try:
            return (
                [json.loads(line) for line in path.read_bytes().splitlines()]
                if path.exists()
                else []
            )
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}") from error

    def guide(
        self, env: MiniRTS, generation: int | None = None, *, any_rules: bool = False
    ) -> NetworkGuide:
        """The networks of a generation, by default the last.

        Maps, sight, slots and money may differ from training's. Unit statistics may differ only
        with `any_rules`: the networks do not see them, and would play as if nothing had changed.
        """
        count = len(self.metrics())
        if not 0 <= (generation or 0) < count:
            raise InputError(f"{self.folder} has finished {count} generations, numbered from 0")
        trained, now = self.scenario.rules(), env.game.rules
        unlike = [
            n
            for n in STATISTICS
            if not any_rules and not np.array_equal(getattr(trained, n), getattr(now, n))
        ]
        unlike += ["decision_ticks"] * (env.decision_ticks != self.scenario.decision_ticks)
        if unlike:
            raise InputError(
                f"{self.folder} was trained under other rules: {', '.join(unlike)} differ"
            )
        networks = networks_for(self.config, env, self.domain(env))
        like = jax.eval_shape(lambda env: init_guide(networks, env, jax.random.key(0)), env)
        return self.weights(like, count - 1 if generation is None else generation)

    def weights(self, like: NetworkGuide, generation: int) -> NetworkGuide:
        return self._load("networks", generation, like)

    def checkpoint(self, like: Any, generation: int) -> Any:
        return self._load("checkpoints", generation, like)

    def begin(self) -> int:
        """Creates or resumes the run, in a claimed folder. Returns its last generation."""
        if (self.folder / "run.json").exists():
            self._check_same(Run.open(self.folder))
        rows = self.metrics()
        if len(rows) > self.config.generations + 1:
            raise InputError(f"{self.folder} already has {len(rows) - 1} generations of self-play")
        last = (
            len(rows) - 1 if len(rows) > self.config.generations else self._last_good(len(rows) - 1)
        )
        self._write_metrics(rows[: last + 1])
        data = {
            "format": FORMAT,
            "config": dataclasses.asdict(self.config),
            "scenario": self.scenario.to_data(),
            "rules": {name: x.tolist() for name, x in self.scenario.rules()._asdict().items()},
            "domain": self.domain_text,
            "demonstration_digest": self.demonstration_digest,
            "versions": {name: metadata.version(name) for name in PACKAGES},
        }
        storage.write_json(self.folder / "run.json", data)
        return last

    def save(self, guide: NetworkGuide, state: Any, metrics: dict[str, Any]) -> None:
        """Stores a generation. It counts as finished once its row is in the metrics."""
        generation = metrics["generation"]
        storage.save_arrays(self.folder / "networks" / str(generation), guide)
        if state is not None:
            storage.save_arrays(self.folder / "checkpoints" / str(generation), state)
        self._write_metrics([*self.metrics(), metrics])
        for path in self.folder.glob("checkpoints/*"):
            if path.name.isdecimal() and int(path.name) <= generation - KEPT:
                shutil.rmtree(path)

    def _load(self, kind: str, generation: int, like: Any) -> Any:
        path = self.folder / kind / str(generation)
        return storage.fill(like, storage.load_arrays(path), path)

    def _write_metrics(self, rows: list[dict[str, Any]]) -> None:
        if rows or (self.folder / "metrics.jsonl").exists():
            text = "".join(json.dumps(row) + "\n" for row in rows)
            storage.write_text(self.folder / "metrics.jsonl", text)

    def _last_good(self, newest: int) -> int:
        """Self-play starts afresh from generation 0's networks, so those are its checkpoint."""
        for generation in range(newest, newest - KEPT, -1):
            if generation == NOT_STARTED:
                return generation
            try:
                for kind in ("networks", "checkpoints")[: 1 + (generation > 0)]:
                    storage.load_arrays(self.folder / kind / str(generation))
                return generation
            except InputError as error:
                log.warning("%s. Generation %d will be played again.", error, generation)
        raise InputError(f"{self.folder} has no readable checkpoint left; nothing was changed")

    def _check_same(self, stored: "Run") -> None:
        ours, theirs = (flatten(dataclasses.asdict(run.config)) for run in (self, stored))
        differences = [
            f"{name} is {theirs[name]!r} there and {value!r} here"
            for name, value in ours.items()
            if name not in MAY_CHANGE and value != theirs[name]
        ]
        contents = {
            "scenario": "scenario",
            "domain": "domain_text",
            "demonstration file": "demonstration_digest",
        }
        differences += [
            f"the {what} differs"
            for what, name in contents.items()
            if getattr(self, name) != getattr(stored, name)
        ]
        if differences:
            raise InputError(f"{self.folder} holds another run: {'; '.join(differences)}")


def _file_digest(path: Path) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
