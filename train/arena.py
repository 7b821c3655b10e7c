"""Matches between two agents, on a fixed list of seeds, each from both seats."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts import compiling
from jaxrts.arrays import select, stack
from jaxrts.errors import InputError
from jaxrts.game import Game, State
from jaxrts.train import workers
from jaxrts.train.agents import Agent
from jaxrts.train.scores import MatchResult

MAX_GAMES = 10_000_000
ROUND = 5  # decisions between refills, unless an agent thinks less often


class Table(NamedTuple):
    """One game in progress between agents A and B."""

    state: State
    memories: tuple[Any, Any]  # A's and B's
    key: Array
    seat: Array  # A's


def sit_down(game: Game, agents: tuple[Agent, Agent], seed: Array, index: Array) -> Table:
    """Game `index` of a match. Games 2i and 2i + 1 share a map and draws, with seats swapped."""
    key = jax.random.fold_in(jax.random.key(seed), index // 2)
    map_key, play_key, a_key, b_key = jax.random.split(key, 4)
    a, b = agents
    memories = a.init(a.params, a_key), b.init(b.params, b_key)
    return Table(game.init(map_key), memories, play_key, index % 2)


def round_length(agents: tuple[Agent, Agent]) -> int:
    """The decisions after which both agents are due to think at once."""
    periods = [agent.period for agent in agents if agent.think]
    return math.lcm(*periods) if periods else ROUND


def think(game: Game, agents: tuple[Agent, Agent], table: Table, side: int) -> Table:
    agent, memories = agents[side], list(table.memories)
    assert agent.think
    obs = game.observe(table.state, table.seat ^ side)
    memories[side] = agent.think(agent.params, memories[side], obs, _key(table, 2 + side))
    return table._replace(memories=(memories[0], memories[1]))


def decide(game: Game, agents: tuple[Agent, Agent], table: Table) -> Table:
    """Plays one decision."""
    seen = game.observe_both(table.state)
    moves, memories = [], []
    for side, agent in enumerate(agents):
        obs = select(table.seat == side, *(jax.tree.map(lambda x, p=p: x[p], seen) for p in (0, 1)))
        action, memory = agent.act(agent.params, table.memories[side], obs, _key(table, side))
        moves.append((obs, action))
        memories.append(memory)

    def by_seat(a: Any, b: Any) -> Any:
        return select(table.seat == 0, stack(a, b), stack(b, a))

    if type(moves[0][1]) is type(moves[1][1]):
        resolved = jax.vmap(game.resolve)(seen, by_seat(moves[0][1], moves[1][1]))
    else:
        resolved = by_seat(*(game.resolve(*move) for move in moves))
    state = game.advance(table.state, *resolved)
    return table._replace(state=state, memories=(memories[0], memories[1]))


def play_round(game: Game, agents: tuple[Agent, Agent], table: Table) -> Table:
    def decision(index: Array, table: Table) -> Table:
        for side, agent in enumerate(agents):
            if agent.think:  # `index` is the same in every game, so this stays a branch under vmap
                due = functools.partial(think, game, agents, side=side)
                table = lax.cond(index % agent.period == 0, due, lambda table: table, table)
        return decide(game, agents, table)

    return lax.fori_loop(0, round_length(agents), decision, table)


def _key(table: Table, use: int) -> Array:
    return jax.random.fold_in(table.key, table.state.tick * 4 + use)


def match(
    game: Game,
    a: Agent,
    b: Agent,
    games: int = 100,
    seed: int = 0,
    *,
    batch: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> MatchResult:
    """Plays games 0 to `games` - 1 of `seed`, on every local device or CPU core.

    Each worker keeps `batch` games going and refills those that end. The result depends on neither
    the batch nor the workers. `progress` is called with the number of games that just finished.
    """
    if not 1 <= games <= MAX_GAMES:
        raise InputError(f"games must be from 1 to {MAX_GAMES:,}, not {games}")
    if not 0 <= seed < 2**31:
        raise InputError(f"seed must be from 0 to 2**31 - 1, not {seed}")
    devices = workers.devices()[:games]
    thinks = bool(a.think or b.think)
    lanes = batch or workers.default_batch(heavy=thinks)
    lanes = min(lanes, 1 << (math.ceil(games / len(devices)) - 1).bit_length())
    outcome, ticks = np.zeros(games, np.int8), np.zeros(games, np.int32)
    queue = workers.Queue(games)

    def work(device: jax.Device) -> None:
        setting = jax.device_put((game, (a, b), np.int32(seed)), device)
        playing = queue.take(lanes)
        tables, fresh = _open_tables(*setting, playing), np.zeros(lanes, bool)
        while (playing >= 0).any() and not queue.cancelled:
            tables, report = _play_on(*setting, tables, playing, fresh)
            done, score, tick = np.asarray(report)
            fresh = (done == 1) & (playing >= 0)
            outcome[playing[fresh]], ticks[playing[fresh]] = score[fresh], tick[fresh]
            playing = playing.copy()  # JAX may still hold the old one's memory
            playing[fresh] = queue.take(int(fresh.sum()))
            if progress and fresh.any():
                progress(int(fresh.sum()))

    workers.run(work, devices, queue)
    return MatchResult(outcome, ticks)


@compiling.jit
def _open_tables(game: Game, agents: tuple[Agent, Agent], seed: Array, index: Array) -> Table:
    return jax.vmap(functools.partial(sit_down, game, agents, seed))(index)


@functools.partial(compiling.jit, donate_argnames="tables")
def _play_on(
    game: Game, agents: tuple[Agent, Agent], seed: Array, tables: Table, index: Array, fresh: Array
) -> tuple[Table, Array]:
    """Starts games `index` where `fresh`, plays a round, and reports on every table."""
    tables = select(fresh, jax.vmap(functools.partial(sit_down, game, agents, seed))(index), tables)
    tables = jax.vmap(functools.partial(play_round, game, agents))(tables)
    score = jnp.where(tables.seat == 0, 1, -1) * tables.state.outcome[:, 0].astype(jnp.int32)
    return tables, jnp.stack([tables.state.done, score, tables.state.tick])
