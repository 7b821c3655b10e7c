"""Matches between two agents, on a fixed list of seeds, each from both seats."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts import compiling, memory
from jaxrts.arrays import NONE, select, stack
from jaxrts.errors import InputError
from jaxrts.game import Game, State
from jaxrts.train import workers
from jaxrts.train.agents import Agent
from jaxrts.train.scores import MatchResult

MAX_GAMES = 10_000_000
ROUND = 10  # decisions between refills, unless an agent's period sets them
Agents = tuple[Agent, Agent]


class Table(NamedTuple):
    """One game in progress between agents A and B."""

    state: State
    memories: tuple[Any, Any]  # A's and B's
    key: Array
    seat: Array  # A's


def sit_down(game: Game, agents: Agents, seed: Array, index: Array) -> Table:
    """Game `index` of a match. Games 2i and 2i + 1 share a map and draws, with seats swapped."""
    key = jax.random.fold_in(jax.random.key(seed), index // 2)
    map_key, play_key, a_key, b_key = jax.random.split(key, 4)
    a, b = agents
    memories = a.init(a.params, a_key), b.init(b.params, b_key)
    return Table(game.init(map_key), memories, play_key, index % 2)


def round_length(agents: Agents) -> int:
    """The decisions after which both agents are due to think at once."""
    periods = [agent.period for agent in agents if agent.think]
    return math.lcm(*periods) if periods else ROUND


def think(game: Game, agents: Agents, table: Table, side: int) -> Table:
    agent, memories = agents[side], list(table.memories)
    assert agent.think
    obs = game.observe(table.state, table.seat ^ side)
    memories[side] = agent.think(agent.params, memories[side], obs, thinking_key(table, side))
    return table._replace(memories=(memories[0], memories[1]))


def decide(game: Game, agents: Agents, table: Table) -> Table:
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


def play(game: Game, agents: Agents, table: Table, first: Array | int, count: int) -> Table:
    """Plays `count` decisions, numbered from `first`, with the thinking that is due."""

    def decision(index: Array, table: Table) -> Table:
        for side, agent in enumerate(agents):
            if agent.think:  # `index` is the same in every game, so this stays a branch under vmap
                due = functools.partial(think, game, agents, side=side)
                table = lax.cond(index % agent.period == 0, due, lambda table: table, table)
        return decide(game, agents, table)

    return lax.fori_loop(0, count, lambda index, table: decision(first + index, table), table)


def thinking_key(table: Table, side: int) -> Array:
    return _key(table, 2 + side)


def _key(table: Table, use: int) -> Array:
    return jax.random.fold_in(table.key, table.state.tick * 4 + use)


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"seed must be from 0 to 2**31 - 1, not {seed}")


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

    `batch` games are kept going in all, and those that end are replaced. The result depends on
    neither the batch nor the workers. `progress` is called with the number that just finished.
    """
    if not 1 <= games <= MAX_GAMES:
        raise InputError(f"games must be from 1 to {MAX_GAMES:,}, not {games}")
    outcome, ticks = np.zeros(games, np.int8), np.zeros(games, np.int32)
    queue = workers.Queue(games)

    def work(hall: Hall) -> None:
        while hall.busy and not queue.cancelled:
            index, *results = hall.play_round()
            outcome[index], ticks[index] = results
            if progress:
                progress(len(index))

    halls = open_halls(game, (a, b), seed, queue, batch)
    start = time.perf_counter()
    workers.run(work, halls, queue)
    searched = sum(hall.ticks_searched for hall in halls)
    return MatchResult(outcome, ticks, searched, time.perf_counter() - start)


class Hall:
    """One worker's tables. A game that ends gives its table to the next one in the queue."""

    def __init__(
        self, setting: tuple[Game, Agents, Array], queue: workers.Queue, tables: int
    ) -> None:
        self._setting, self._queue = setting, queue
        self._playing = queue.take(tables)  # the game at each table, or NONE
        self._tables = _open_tables(*setting, self._playing.copy())
        self._ticks = np.zeros(tables, np.int32)
        # Setting a table up costs as much as a few decisions, so only so many are in one round.
        self._refills = min(tables, max(8, tables // 6))
        self.ticks_played = 0  # in games that were still on
        self.ticks_searched = 0  # by A, in the games that have ended

    def compile(self) -> None:
        """Workers that share a device would otherwise all compile the same round at once."""
        _play_on.lower(
            *self._setting, self._tables, np.zeros((2, self._refills), np.int32)
        ).compile()

    @property
    def busy(self) -> bool:
        return bool((self._playing != NONE).any() or self._queue.remaining)

    def play_round(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the games that ended, their outcomes for A and their lengths."""
        refills = self._refills
        free = np.flatnonzero(self._playing == NONE)[:refills]
        self._playing[free], self._ticks[free] = self._queue.take(len(free)), 0
        new = np.full((2, refills), len(self._playing), np.int32)
        new[:, : len(free)] = free, self._playing[free]
        self._tables, report = _play_on(*self._setting, self._tables, new)
        done, outcome, ticks, searched = np.array(report)
        live = self._playing != NONE
        self.ticks_played += int(np.sum(ticks[live] - self._ticks[live]))
        ended = live & (done == 1)
        self.ticks_searched += int(searched[ended].view(np.float32).sum(dtype=float))
        index = self._playing[ended]
        self._playing[ended], self._ticks = NONE, ticks
        return index, outcome[ended], ticks[ended]


def open_halls(
    game: Game, agents: Agents, seed: int, queue: workers.Queue, batch: int | None = None
) -> list[Hall]:
    """A hall for each worker, with `batch` tables between them."""
    check_seed(seed)
    if batch is not None and batch < 1:
        raise InputError(f"batch must be at least 1, not {batch}")
    devices = workers.devices()[: min(queue.remaining, batch or queue.remaining)]
    each = math.ceil(batch / len(devices)) if batch else workers.chunk_size(_weight(agents))
    each = min(each, 1 << (math.ceil(queue.remaining / len(devices)) - 1).bit_length())
    one = (
        _open_tables.eval_shape(game, agents, np.int32(seed), np.zeros(1, np.int32))
        if batch
        else ()
    )
    memory.require("batch", each * len(devices), max(1, memory.size_of(one)))
    halls = []
    for device in devices:
        setting = jax.device_put((game, agents, np.int32(seed)), device)
        halls.append(Hall(setting, queue, each))
    halls[0].compile()
    return halls


def _weight(agents: Agents) -> int:
    return max(agent.weight for agent in agents)


@compiling.jit
def _open_tables(game: Game, agents: Agents, seed: Array, index: Array) -> Table:
    return jax.vmap(functools.partial(sit_down, game, agents, seed))(index)


@functools.partial(compiling.jit, donate_argnames="tables")
def _play_on(
    game: Game, agents: Agents, seed: Array, tables: Table, new: Array
) -> tuple[Table, Array]:
    """Starts games `new[1]` at tables `new[0]`, plays a round, and reports on every table."""
    compiling.TRACES["match"] += 1
    fresh = jax.vmap(functools.partial(sit_down, game, agents, seed))(new[1])
    tables = jax.tree.map(lambda old, part: old.at[new[0]].set(part, mode="drop"), tables, fresh)
    decisions = round_length(agents)
    tables = workers.map_chunks(
        lambda t: play(game, agents, t, 0, decisions), tables, _weight(agents)
    )
    score = jnp.where(tables.seat == 0, 1, -1) * tables.state.outcome[:, 0].astype(jnp.int32)
    searched = agents[0].searched(tables.memories[0]) if agents[0].searched else 0.0 * score
    as_bits = lax.bitcast_convert_type(searched, jnp.int32)  # one array is one transfer
    return tables, jnp.stack([tables.state.done, score, tables.state.tick, as_bits])
