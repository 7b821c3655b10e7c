"""The speed of the simulator, and of its nearest peer in JAX."""

import contextlib
import importlib.util
import sys
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts import compiling
from jaxrts.game import Game
from jaxrts.train import arena, workers
from jaxrts.train.agents import bot
from jaxrts.train.experiments.bench.timing import Row, Timer

ORIGINAL_TICKS_PER_S = 114_000  # the C++ engine on one AMD EPYC core, with medium bots under fog
ROUNDS = 20  # of refilling in one timed call: longer than most games
SMAX_SCENARIO, SMAX_STEPS = "27m_vs_30m", 10


def bench_sim(game: Game, batch: int | None = None, timer: Timer = Timer()) -> Row:
    """Ticks of unfinished games between medium bots, played and refilled exactly as in a match."""
    started = time.perf_counter()
    batch = workers.chunk_size() * len(workers.devices()) if batch is None else batch
    halls = arena.open_halls(game, (bot(game), bot(game)), 0, workers.Queue(2**30), batch)

    def call() -> float:
        before = sum(hall.ticks_played for hall in halls)
        workers.run(lambda hall: [hall.play_round() for _ in range(ROUNDS)], halls)
        return sum(hall.ticks_played for hall in halls) - before

    row = timer.measure(call, started)
    return {
        "bench": "sim",
        "unit": "ticks",
        "batch": batch,
        "slots": game.slots,
        **row,
        "step_ticks": game.step_ticks,
        "steps_per_cpu_s": row["per_cpu_s"] / game.step_ticks,
        "times_original": row["per_cpu_s"] / ORIGINAL_TICKS_PER_S,
        **_indexed_operations(game),
    }


def _indexed_operations(game: Game) -> Row:
    """The gathers and scatters in one compiled decision. They are what is slow on a TPU."""
    states = jax.eval_shape(jax.vmap(Game.init_on, (None, 0)), game, np.zeros(8, np.int32))
    text = _step.lower(game, states, states.standing).compile().as_text()
    return {f"{name}s": text.count(f" {name}(") for name in ("gather", "scatter")}


_step = compiling.jit(jax.vmap(Game.step, (None, 0, 0)))


def bench_smax(batch: int = 64, timer: Timer = Timer()) -> Row | None:
    """Physics steps of JaxMARL's SMAX under random legal actions, or None without JaxMARL."""
    if importlib.util.find_spec("jaxmarl") is None:
        return None
    with contextlib.redirect_stdout(sys.stderr):  # it prints when imported
        from jaxmarl.environments.smax import SMAX, map_name_to_scenario
    started = time.perf_counter()
    env = SMAX(scenario=map_name_to_scenario(SMAX_SCENARIO))

    def step(state: Any, key: Array) -> tuple[Any, None]:
        step_key, action_key = jax.random.split(key)
        legal = env.get_avail_actions(state)
        teams = env.agents[: env.num_allies], env.agents[env.num_allies :]
        actions: dict[str, Array] = {}
        for team, team_key in zip(teams, jax.random.split(action_key), strict=True):
            logits = 1e9 * (jnp.stack([legal[agent] for agent in team]) - 1.0)
            actions |= dict(zip(team, jax.random.categorical(team_key, logits), strict=True))
        return env.step(step_key, state, actions)[1], None  # observations are left uncomputed

    def steps(state: Any, key: Array) -> Any:
        return lax.scan(step, state, jax.random.split(key, SMAX_STEPS))[0]

    run, keys = compiling.jit(jax.vmap(steps)), jax.random.split(jax.random.key(0), batch)
    states = jax.jit(jax.vmap(env.reset))(keys)[1]

    def call() -> float:
        nonlocal states
        states = jax.block_until_ready(run(states, keys))
        return batch * SMAX_STEPS * env.world_steps_per_env_step

    return {
        "bench": "smax",
        "unit": "physics steps",
        "batch": batch,
        **timer.measure(call, started),
    }
