"""One game between two agents, as pure functions. A seed and a game's number fix all of it."""

import functools
import math
from typing import Any, NamedTuple

import jax
from jax import Array, lax

from jaxrts.arrays import select, stack
from jaxrts.game import Game, State
from jaxrts.train.agents import Agent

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
