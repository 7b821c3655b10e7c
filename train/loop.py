"""A whole training run: demonstrations, generations of self-play, and the final scores."""

import json
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import jax
from jax import Array

from jaxrts import files
from jaxrts.errors import InputError
from jaxrts.game import bots
from jaxrts.game.planning import MiniRTS
from jaxrts.game.scenario import load_scenario
from jaxrts.htn import Domain, builtin_text, parse_domain
from jaxrts.nets import NetworkGuide, init_guide
from jaxrts.search import Environment
from jaxrts.train import generation, workers
from jaxrts.train.agents import bot
from jaxrts.train.arena import match
from jaxrts.train.config import TrainConfig
from jaxrts.train.players import network_agent, vocabulary
from jaxrts.train.recipe import Recipe, check_fit, recipes
from jaxrts.train.runs import Run, networks_for, params_digest


class _Phase:
    """The games, buffer and compiled round of the demonstrations, or of self-play."""

    def __init__(self, recipe: Recipe, guide: NetworkGuide, key: Array) -> None:
        self.mesh = generation.make_mesh(recipe.phase.groups)
        self.recipe, guide, key = generation.replicate(self.mesh, (recipe, guide, key))
        self.learner, self.groups = generation.begin(self.mesh, self.recipe, guide, key)
        self.program = generation.generation.lower(
            self.mesh, self.recipe, self.learner, self.groups
        )

    def compiled(self) -> Self:
        self.step = self.program.compile()
        return self

    def play(self, guide: NetworkGuide, number: int) -> tuple[NetworkGuide, dict[str, Any]]:
        start = time.perf_counter()
        learner = self.learner._replace(guide=generation.replicate(self.mesh, guide))
        self.learner, self.groups, measured = self.step(self.recipe, learner, self.groups)
        metrics = {name: value.item() for name, value in jax.device_get(measured).items()}
        if not all(map(math.isfinite, metrics.values())):
            raise InputError(f"generation {number}'s loss is not finite: lower the learning rate")
        return self.learner.guide, {
            "generation": number,
            **metrics,
            "seconds": time.perf_counter() - start,
        }


def generations(
    config: TrainConfig, env: Environment, domain: Domain
) -> Iterator[tuple[NetworkGuide, dict[str, Any]]]:
    """The networks and metrics of generation 0 and of each one after. Nothing is written.

    `compile_s` is how long a generation waited to be compiled.
    """
    start = time.perf_counter()
    init_key, first_key, second_key = jax.random.split(jax.random.key(config.seed), 3)
    guide = init_guide(networks_for(config, env, domain), env, init_key)
    demonstrations, selfplay = recipes(config, env, domain)
    phase = _Phase(demonstrations, guide, first_key)
    with ThreadPoolExecutor(1) as pool:  # traces self-play while XLA is busy
        later = (
            pool.submit(lambda: _Phase(selfplay, guide, second_key).compiled())
            if config.generations
            else None
        )
        phase.compiled()
        waited = time.perf_counter() - start
        learnt, metrics = phase.play(guide, 0)
        yield learnt, metrics | {"compile_s": waited}
        start = time.perf_counter()
        phase = later.result() if later else phase
    waited = time.perf_counter() - start
    for number in range(1, config.generations + 1):
        learnt, metrics = phase.play(learnt, number)
        yield learnt, metrics | {"compile_s": waited * (number == 1)}


def train(
    config: TrainConfig, out: str | Path, report: Callable[[dict[str, Any]], None] | None = None
) -> dict[str, Any]:
    """Trains into a new run folder. `report` is called with each generation's metrics."""
    workers.use_every_core()
    config.check()
    scenario = load_scenario(
        config.scenario, **({"terrains": config.terrains} if config.terrains else {})
    )
    text = builtin_text() if config.domain is None else files.read_text(config.domain)
    env = MiniRTS(scenario.build())
    domain = parse_domain(text, vocabulary(env), config.domain or "the built-in domain")
    check_fit(config, env, domain)
    run = Run(Path(out).resolve(), config, scenario, text)
    run.create()
    games = 0
    for guide, metrics in generations(config, env, domain):
        run.save(metrics["generation"], guide, metrics)
        games += metrics["games"] if metrics["generation"] else 0
        if report:
            report(metrics)
    summary = {
        "out": str(out),
        "generations": config.generations,
        "games": games,
        "params_digest": params_digest(guide.params),
        "scores": score_run(run, config.evaluation_games) if config.evaluation_games else {},
    }
    (run.folder / "scores.json").write_text(json.dumps(summary["scores"], indent=2), "utf-8")
    return summary


def score_run(run: Run, games: int) -> dict[str, dict[str, Any]]:
    """The last networks alone, against generation 0 and each bot, on the evaluation maps."""
    env = MiniRTS(load_scenario(run.scenario, split="eval").build())
    last, first = (network_agent(env, run.guide(env, g), run.domain(env)) for g in (None, 0))
    opponents = {"generation 0": first}
    opponents |= {f"bot:{name}": bot(env.game, level) for level, name in enumerate(bots.LEVELS)}
    return {
        name: match(env.game, last, opponent, games, run.config.seed).summary()
        for name, opponent in opponents.items()
    }
