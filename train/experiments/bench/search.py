"""The speed of planning: throughput over many games, latency for one, and where the time goes."""

import dataclasses
import math
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts import compiling, memory
from jaxrts.arrays import at, select
from jaxrts.errors import InputError
from jaxrts.game import Game
from jaxrts.game.planning import MiniRTS
from jaxrts.htn import load_domain
from jaxrts.nets import NetworkConfig, init_guide
from jaxrts.search import Environment, Plan, PlannerConfig, Rollout, best_decomposition
from jaxrts.search.evaluation import Course
from jaxrts.search.paths import grow_tree
from jaxrts.search.planner import check_planner
from jaxrts.train import workers
from jaxrts.train.config import TrainConfig
from jaxrts.train.experiments.bench.timing import Row, Timer
from jaxrts.train.players import Planner, vocabulary
from jaxrts.train.runs import networks_for

ORIGINAL_EVALUATIONS_PER_S = 233  # the C++ engine on one AMD EPYC core: copy a game, run 500 ticks
EVALUATION_TICKS = 500
THROUGHPUT = PlannerConfig(guesses=1, horizon=EVALUATION_TICKS)  # a simulation is an evaluation
LATENCY = PlannerConfig(simulations=32, guesses=1)
POSITIONS, LATEST_POSITION = 64, 80  # different ones, and the decision of the last


def bench_search(
    game: Game,
    batch: int = 1024,
    config: PlannerConfig = THROUGHPUT,
    network: NetworkConfig = NetworkConfig(),
    timer: Timer = Timer(),
    *,
    shares: bool = False,
) -> Row:
    """Evaluations of a course of action: 500 ticks of an unfinished game, for a valid candidate.

    The time is that of whole planning calls for `batch` games, with untrained networks.
    """
    if batch < 1 or config.simulations < 1:
        raise InputError("batch and planner.simulations must be at least 1")
    planner = _planner(game, config, network)
    positions = _positions(planner.env)
    memory.require("batch", batch, 2 * memory.size_of(positions) / POSITIONS)
    started = time.perf_counter()
    run = _spread(_plan_all, planner, positions, batch)
    plans: list[Plan] = []

    def call() -> float:
        plans[:] = run()
        return sum(np.sum(plan.ticks, dtype=float) for plan in plans) / EVALUATION_TICKS

    row = timer.measure(call, started)
    batch, valid = (
        sum(len(plan.valid) for plan in plans),
        sum(int(plan.valid.sum()) for plan in plans),
    )
    distinct = sum(int(plan.visits.sum()) for plan in plans) / (valid * config.simulations)
    tree = _bare_trees.eval_shape(planner, at(positions, slice(1)), np.zeros(1, np.int32))[1]
    row |= {
        "searched_side_by_side": valid,
        "distinct_share": distinct,
        "distinct_per_cpu_s": distinct * row["per_cpu_s"],
        "calls_per_s": batch / row["call_s"],
        "node_bytes": memory.size_of(tree) // (config.tasks * (config.simulations + 1)),
        "step_ticks": game.step_ticks,
        "steps_per_cpu_s": row["per_cpu_s"] * EVALUATION_TICKS / game.step_ticks,
        "times_original": row["per_cpu_s"] / ORIGINAL_EVALUATIONS_PER_S,
    }
    if shares:
        row["shares"] = _shares(planner, positions, batch, row["call_s"], timer)
    return {"bench": "search", "unit": "evaluations", "batch": batch, **_options(planner), **row}


def bench_latency(
    game: Game,
    config: PlannerConfig = LATENCY,
    network: NetworkConfig = NetworkConfig(),
    timer: Timer = Timer(repeats=21, seconds=0),
) -> Row:
    """One planning call for one game, from the observation to the plan on the host."""
    planner = _planner(game, config, network)
    obs, key = at(_positions(planner.env), POSITIONS // 2), jax.random.key(0)
    started = time.perf_counter()
    row = timer.measure(lambda: jax.device_get(_plan_one(planner, obs, key)) and 1.0, started)
    times = {
        "median_ms": 1000 * row["call_s"],
        "ms_range": [1000 / r for r in row["per_s_range"][::-1]],
    }
    return {"bench": "latency", "unit": "calls", "batch": 1, **_options(planner), **row, **times}


def _planner(game: Game, config: PlannerConfig, network: NetworkConfig) -> Planner:
    env = MiniRTS(game)
    domain = load_domain(vocabulary(env))
    check_planner(env, domain, config)
    networks = networks_for(TrainConfig(planner=config, network=network), env, domain)
    return Planner(env, init_guide(networks, env, jax.random.key(0)), domain, config)


def _options(planner: Planner) -> Row:
    config, network = planner.config, planner.guide.networks.config  # type: ignore[attr-defined]
    names = "tasks", "simulations", "guesses", "horizon", "policy"
    chosen = {name: getattr(config, name) for name in names}
    return chosen | {
        "slots": planner.env.game.slots,
        "width": network.width,
        "dtype": network.dtype,
    }  # type: ignore[attr-defined]


@compiling.jit
def _positions(env: Environment) -> Any:
    """Observations from games between bots, spread over the first 4,000 ticks, none finished."""

    def position(number: Array) -> Any:
        def advance(decision: Array, game: Any) -> Any:
            after = env.advance(game, jnp.ones(env.players, bool))
            wanted = decision * POSITIONS < number * LATEST_POSITION
            return select(wanted & ~env.status(after)[0], after, game)

        game = env.init(jax.random.fold_in(jax.random.key(0), number))
        return env.observe(lax.fori_loop(0, LATEST_POSITION, advance, game), 0)

    return jax.vmap(position)(jnp.arange(POSITIONS))


def _spread(function: Any, planner: Planner, positions: Any, batch: int) -> Callable[[], list[Any]]:
    """A call that runs `function` on `batch` positions, an equal share on each worker."""
    devices = workers.devices()[:batch]
    numbers = np.arange(math.ceil(batch / len(devices)) * len(devices), dtype=np.int32)
    positions = jax.device_get(positions)
    jobs = [
        jax.device_put((planner, at(positions, share % POSITIONS), share), device)
        for device, share in zip(devices, np.split(numbers, len(devices)), strict=True)
    ]
    function.lower(*jobs[0]).compile()  # once, and not in every worker
    return lambda: workers.run(lambda job: jax.device_get(function(*job)), jobs)


def _for_each(function: Callable[[Planner, Any, Array], Any]) -> Any:
    """`function(planner, observation, key)`, compiled for a batch of numbered observations."""

    def run(planner: Planner, obs: Any, numbers: Array) -> Any:
        def one(row: tuple[Any, Array]) -> Any:
            return function(planner, row[0], jax.random.fold_in(jax.random.key(0), row[1]))

        return workers.map_chunks(one, (obs, numbers), planner.config.width)

    return compiling.jit(run)


_plan_all, _plan_one = _for_each(Planner.plan), compiling.jit(Planner.plan)


@_for_each
def _decompose_all(planner: Planner, obs: Any, key: Array) -> Any:
    config, domain = planner.config, planner.domain
    tasks = jax.random.randint(key, (config.tasks,), 0, domain.names.named)
    facts = planner.env.facts(obs)
    return best_decomposition(
        domain, facts, tasks, key, simulations=config.decompositions, policy=config.policy
    )


@_for_each
def _bare_trees(planner: Planner, obs: Any, key: Array) -> Any:
    """Both of a call's trees, full, with nothing behind their simulations."""
    config, domain = planner.config, planner.domain

    def grow(depth: int, width: int, simulations: int) -> Any:
        def play(row: Array, ranks: Array) -> Rollout:
            value = jnp.sin(row + jnp.sum(ranks * jnp.arange(1.0, depth + 1)))
            return Rollout(
                value, value < 2, jnp.zeros((depth, width)), ranks[0], Course(ranks, ranks)
            )

        rows = jax.random.uniform(key, (config.tasks,))
        return grow_tree(
            play, rows, key, depth=depth, simulations=simulations, policy=config.policy
        )

    return (
        grow(domain.limits.choices, domain.subtasks.shape[1], config.decompositions),
        grow(config.steps, config.parameters, config.simulations),
    )


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class _Indifferent:
    """A guide that costs nothing."""

    logits: Array

    def instructions(self, env: Environment, obs: Any) -> Array:
        return self.logits

    def parameters(self, env: Environment, obs: Any, *context: Array) -> Array:
        return jnp.zeros(jax.eval_shape(env.legal_parameters, obs, context[-1]).shape)


def _shares(planner: Planner, positions: Any, batch: int, total: float, timer: Timer) -> Row:
    """The share of a call's time in each part, from timing the parts alone.

    A profile would overstate the parts that have many small operations.
    """

    def seconds(function: Any, planner: Planner) -> float:
        run = _spread(function, planner, positions, batch)
        plain = dataclasses.replace(timer, profile=None)
        return plain.measure(lambda: run() and 1.0, time.perf_counter())["call_s"]

    config = planner.config
    blind = planner._replace(guide=_Indifferent(jnp.zeros(len(planner.domain.sentence_task))))  # type: ignore[arg-type]
    without_networks, trees = seconds(_plan_all, blind), seconds(_bare_trees, planner)
    first_tree = trees * config.decompositions / (config.decompositions + config.simulations)
    decomposition = max(0.0, seconds(_decompose_all, planner) - first_tree)
    parts = {
        "simulator": max(0.0, without_networks - decomposition - trees),
        "networks": max(0.0, total - without_networks),
        "decomposition": decomposition,
        "tree": trees,
    }
    return {name: part / sum(parts.values()) for name, part in parts.items()}
