"""Run folders. docs/formats.md describes what is in one."""

import dataclasses
import hashlib
import json
from importlib import metadata
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxrts import files
from jaxrts.errors import InputError
from jaxrts.game.planning import MiniRTS
from jaxrts.game.scenario import Scenario, load_scenario
from jaxrts.htn import Domain, parse_domain
from jaxrts.nets import NetworkGuide, Networks, init_guide
from jaxrts.search import Environment
from jaxrts.train.config import TrainConfig
from jaxrts.train.players import vocabulary

FORMAT = 1
PACKAGES = ("jaxrts", "jax", "jaxlib", "flax", "optax", "mctx", "orbax-checkpoint")


def networks_for(config: TrainConfig, env: Environment, domain: Domain) -> Networks:
    period = config.planner.period // env.decision_ticks
    return Networks(len(domain.names.sentences), len(env.action_names), period, config.network)


def params_digest(params: Any) -> str:
    """SHA-256 of the weights."""
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(params):
        digest.update(np.asarray(leaf).tobytes())
    return digest.hexdigest()


@dataclasses.dataclass(frozen=True)
class Run:
    """A run on disk. It names no path, so the folder can be moved."""

    folder: Path
    config: TrainConfig
    scenario: Scenario
    domain_text: str

    @classmethod
    def open(cls, folder: str | Path) -> "Run":
        folder = Path(folder).resolve()
        path = folder / "run.json"
        if not path.is_file():
            raise InputError(f"{folder} is not a run folder: it has no run.json")
        try:
            data = json.loads(files.read_text(path))
            version, config, scenario = data["format"], data["config"], data["scenario"]
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}") from error
        if version != FORMAT:
            raise InputError(f"{path}: this release reads format {FORMAT}, not {version!r}")
        text = files.read_text(folder / "domain.toml")
        return cls(folder, files.validate(TrainConfig, config, path), load_scenario(scenario), text)

    def create(self) -> None:
        """Writes the description into a new or empty folder."""
        data = {
            "format": FORMAT,
            "config": dataclasses.asdict(self.config),
            "scenario": self.scenario.to_data(),
            "versions": {name: metadata.version(name) for name in PACKAGES},
        }
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if any(self.folder.iterdir()):
                raise InputError(f"{self.folder} is not empty; choose another folder")
            with open(self.folder / "run.json", "x", encoding="utf-8") as file:
                json.dump(data, file, indent=2)
            (self.folder / "domain.toml").write_text(self.domain_text, "utf-8")
        except OSError as error:
            raise InputError(f"{self.folder}: {error.strerror}") from error

    def domain(self, env: Environment) -> Domain:
        return parse_domain(self.domain_text, vocabulary(env), self.folder / "domain.toml")

    def generations(self) -> list[int]:
        """Those whose networks are stored."""
        names = (path.name for path in self.folder.glob("networks/*"))
        return sorted(int(name) for name in names if name.isdecimal())

    def save(self, generation: int, guide: NetworkGuide, metrics: dict[str, Any]) -> None:
        with _checkpointer() as checkpointer:
            checkpointer.save(
                self.folder / "networks" / str(generation), jax.device_get(guide.params)
            )
        with open(self.folder / "metrics.jsonl", "a", encoding="utf-8") as file:
            file.write(json.dumps(metrics) + "\n")

    def guide(self, env: MiniRTS, generation: int | None = None) -> NetworkGuide:
        """The networks of a generation, by default the last."""
        stored = self.generations()
        if not stored or generation not in (None, *stored):
            raise InputError(f"{self.folder} has networks for generations {stored} only")
        if env.decision_ticks != self.scenario.decision_ticks:
            raise InputError(
                f"{self.folder} was trained to decide every {self.scenario.decision_ticks} ticks,"
                f" not every {env.decision_ticks}"
            )
        networks = networks_for(self.config, env, self.domain(env))
        shapes = jax.eval_shape(
            lambda env: init_guide(networks, env, jax.random.key(0)).params, env
        )
        blank = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
        path = self.folder / "networks" / str(stored[-1] if generation is None else generation)
        try:
            with _checkpointer() as checkpointer:
                params = checkpointer.restore(path, blank)
        except Exception as error:  # orbax and tensorstore raise several kinds, and a bare one
            raise InputError(f"{path} cannot be read: {str(error).splitlines()[0]}") from error
        if jax.tree.map(np.shape, params) != jax.tree.map(np.shape, blank):
            raise InputError(f"{path} does not fit the run's config and domain")
        return NetworkGuide(params, networks)


def _checkpointer() -> Any:
    import orbax.checkpoint  # takes a second to import, and most commands never need it

    return orbax.checkpoint.StandardCheckpointer()
