"""A whole training run: demonstrations, generations of self-play, and the final scores."""

import dataclasses
import json
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax

from jaxrts import files, memory
from jaxrts.errors import InputError
from jaxrts.game import bots
from jaxrts.game.planning import MiniRTS
from jaxrts.game.scenario import load_scenario
from jaxrts.htn import Domain, builtin_text, parse_domain
from jaxrts.nets import NetworkGuide, init_guide
from jaxrts.search import Environment
from jaxrts.search.planner import check_planner
from jaxrts.train import generation
from jaxrts.train.agents import bot
from jaxrts.train.arena import match
from jaxrts.train.config import TrainConfig
from jaxrts.train.generation import Recipe
from jaxrts.train.players import AdviceGuide, Planner, network_agent, vocabulary
from jaxrts.train.runs import Run, networks_for, params_digest

SAMPLE_SIZE = 10  # one decision with its features and activations, in observations
WEIGHT_BYTES = 16  # with its gradient and Adam's two moments


def recipes(config: TrainConfig, env: Environment, domain: Domain) -> tuple[Recipe, Recipe]:
    """For the scripted demonstrations, and for self-play.

    A demonstrator follows the domain's advice with noise, and does not look ahead.
    """
    scripted = dataclasses.replace(
        config.planner,
        tasks=2,
        simulations=0,
        htn=True,
        choose="best",
        exploration=config.demonstration_noise,
    )
    return (
        Recipe(
            Planner(env, AdviceGuide(domain), domain, scripted),
            config.demonstrations,
            config.optimizer,
        ),
        Recipe(Planner(env, None, domain, config.planner), config.selfplay, config.optimizer),  # type: ignore[arg-type]
    )


def check_fit(config: TrainConfig, env: Environment, domain: Domain) -> None:
    """Refuses options that do not fit the environment, the domain or the memory."""
    check_planner(env, domain, config.planner)
    obs = jax.eval_shape(lambda env: env.observe(env.init(jax.random.key(0)), 0), env)
    for name, recipe in zip(
        ("demonstrations", "selfplay"), recipes(config, env, domain), strict=True
    ):
        phase = recipe.phase
        decisions = int(recipe.seats.sum()) * phase.history * phase.plans * recipe.planner.period
        memory.require(f"{name}.groups", phase.groups, decisions * memory.size_of(obs))
        memory.require(f"{name}.batch", phase.batch, SAMPLE_SIZE * memory.size_of(obs))
    network = config.network
    memory.require(
        "network.width", network.width, WEIGHT_BYTES * network.width * (network.depth + 4)
    )


def generations(
    config: TrainConfig, env: Environment, domain: Domain
) -> Iterator[tuple[NetworkGuide, dict[str, Any]]]:
    """The networks and metrics of generation 0 and of each one after. Nothing is written."""
    init_key, *keys = jax.random.split(jax.random.key(config.seed), 3)
    guide, number = init_guide(networks_for(config, env, domain), env, init_key), 0
    for recipe, key, rounds in zip(
        recipes(config, env, domain), keys, (1, config.generations), strict=True
    ):
        if rounds == 0:
            return
        start = time.perf_counter()
        mesh = generation.make_mesh(recipe.phase.groups)
        recipe, guide, key = generation.replicate(mesh, (recipe, guide, key))
        learner, groups = generation.begin(mesh, recipe, guide, key)
        step = generation.generation.lower(mesh, recipe, learner, groups).compile()
        compile_s = time.perf_counter() - start
        for _ in range(rounds):
            start = time.perf_counter()
            learner, groups, measured = step(recipe, learner, groups)
            metrics = {name: value.item() for name, value in jax.device_get(measured).items()}
            if not all(map(math.isfinite, metrics.values())):
                raise InputError(
                    f"the loss of generation {number} is not finite; lower optimizer.learning_rate"
                )
            times = {"seconds": time.perf_counter() - start, "compile_s": compile_s}
            guide = learner.guide
            yield guide, {"generation": number, **metrics, **times}
            number, compile_s = number + 1, 0.0


def train(
    config: TrainConfig, out: str | Path, report: Callable[[dict[str, Any]], None] | None = None
) -> dict[str, Any]:
    """Trains into a new run folder. `report` is called with each generation's metrics."""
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
