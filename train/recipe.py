"""How the rounds of each phase of a run are played and learnt from."""

import dataclasses
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from jaxrts import memory
from jaxrts.htn import Domain
from jaxrts.nets import NetworkGuide, Networks
from jaxrts.search import Environment, PlannerConfig
from jaxrts.search.planner import check_planner
from jaxrts.train.config import OptimizerConfig, PhaseConfig, TrainConfig, Variety
from jaxrts.train.players import AdviceGuide, Planner
from jaxrts.train.selfplay import Games, Period, planning_seats, play_period

SAMPLE_SIZE = 10  # one decision with its features and activations, in observations
WEIGHT_BYTES = 16  # with its gradient and Adam's two moments


class Recipe(NamedTuple):
    """A pytree. With no `planner.guide`, the networks that are learning play."""

    planner: Planner
    phase: PhaseConfig
    optimizer: OptimizerConfig
    variety: Variety

    @property
    def seats(self) -> np.ndarray:
        return planning_seats(self.phase.opponents, self.planner.env.players)

    @property
    def lanes(self) -> int:
        """In one group."""
        return int(self.seats.sum())

    def player(self, guide: NetworkGuide) -> Planner:
        return self.planner._replace(guide=self.planner.guide or guide)

    def play_period(self, guide: NetworkGuide, games: Games) -> tuple[Games, tuple[Period, Array]]:
        temperature = self.optimizer.temperature
        return play_period(self.player(guide), self.variety, self.seats, temperature, games)


def networks_for(config: TrainConfig, env: Environment, domain: Domain) -> Networks:
    period = config.planner.period // env.decision_ticks
    return Networks(domain.names.sentences, len(env.action_names), period, config.network)


def recipes(config: TrainConfig, env: Environment, domain: Domain) -> tuple[Recipe, Recipe]:
    """For the scripted demonstrations, and for self-play.

    A demonstrator draws a task by the domain's advice, in a persona, and does not look ahead.
    """
    scripted = Planner(env, AdviceGuide(domain), domain, without_search(config.planner, 1.0))
    searcher = Planner(env, None, domain, config.planner)  # type: ignore[arg-type]
    imitation = dataclasses.replace(config.optimizer, objective="imitation")
    return (
        Recipe(scripted, config.demonstrations, imitation, config.demonstrators),
        Recipe(searcher, config.selfplay, config.optimizer, config.explorers),
    )


def without_search(config: PlannerConfig, exploration: float) -> PlannerConfig:
    """The coach's first task, decomposed. The second is there in case that cannot be done."""
    return dataclasses.replace(
        config,
        tasks=min(2, config.tasks),
        simulations=0,
        htn=True,
        choose="best",
        exploration=exploration,
    )


def check_fit(config: TrainConfig, env: Environment, domain: Domain) -> int:
    """Refuses options that do not fit the environment, the domain or the memory.

    Returns the bytes of the replay buffers.
    """
    config.check()
    total = 0
    obs = jax.eval_shape(lambda env: env.observe(env.init(jax.random.key(0)), 0), env)
    for name, recipe in zip(
        ("demonstrations", "selfplay"), recipes(config, env, domain), strict=True
    ):
        check_planner(env, domain, recipe.planner.config)
        phase = recipe.phase
        decisions = recipe.lanes * phase.history * phase.plans * recipe.planner.period
        memory.require(f"{name}.groups", phase.groups, decisions * memory.size_of(obs))
        total += phase.groups * decisions * memory.size_of(obs)
        memory.require(f"{name}.batch", phase.batch, SAMPLE_SIZE * memory.size_of(obs))
    network = config.network
    memory.require(
        "network.width", network.width, WEIGHT_BYTES * network.width * (network.depth + 4)
    )
    return total
