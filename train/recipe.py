"""How the rounds of each phase of a run are played and learnt from."""

import dataclasses
from typing import NamedTuple

import jax
import numpy as np

from jaxrts import memory
from jaxrts.htn import Domain
from jaxrts.nets import NetworkGuide, Networks
from jaxrts.search import Environment
from jaxrts.search.planner import check_planner
from jaxrts.train.config import OptimizerConfig, PhaseConfig, TrainConfig
from jaxrts.train.players import AdviceGuide, Planner
from jaxrts.train.selfplay import planning_seats

SAMPLE_SIZE = 10  # one decision with its features and activations, in observations
WEIGHT_BYTES = 16  # with its gradient and Adam's two moments


class Recipe(NamedTuple):
    """A pytree. With no `planner.guide`, the networks that are learning play."""

    planner: Planner
    phase: PhaseConfig
    optimizer: OptimizerConfig

    @property
    def seats(self) -> np.ndarray:
        return planning_seats(self.phase.opponents, self.planner.env.players)

    @property
    def lanes(self) -> int:
        """In one group."""
        return int(self.seats.sum())

    def player(self, guide: NetworkGuide) -> Planner:
        return self.planner._replace(guide=self.planner.guide or guide)


def networks_for(config: TrainConfig, env: Environment, domain: Domain) -> Networks:
    period = config.planner.period // env.decision_ticks
    return Networks(len(domain.names.sentences), len(env.action_names), period, config.network)


def recipes(config: TrainConfig, env: Environment, domain: Domain) -> tuple[Recipe, Recipe]:
    """For the scripted demonstrations, and for self-play.

    A demonstrator follows the domain's advice with noise, and does not look ahead. Its second
    task is there in case the first has no decomposition.
    """
    scripted = dataclasses.replace(
        config.planner,
        tasks=min(2, config.planner.tasks),
        simulations=0,
        htn=True,
        choose="best",
        exploration=config.demonstration_noise,
    )
    demonstrator = Planner(env, AdviceGuide(domain), domain, scripted)
    searcher = Planner(env, None, domain, config.planner)  # type: ignore[arg-type]
    return (
        Recipe(demonstrator, config.demonstrations, config.optimizer),
        Recipe(searcher, config.selfplay, config.optimizer),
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
