"""Plays staged positions on open ground, with no way to win, through the game's own `step`."""

import enum
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrts import compiling
from jaxrts.arrays import NONE, lookup, select
from jaxrts.game import Game, Observation, Orders, State, engine, grid, standard_rules
from jaxrts.game.maps import MINE_AMOUNT, Layout, stack_layouts
from jaxrts.game.rules import EMPTY, FULL_SIGHT, HALL, KINDS, NO_VICTORY, TOWER, Rules
from jaxrts.game.state import ATTACK, CONTINUE, IDLE, fresh_units

BATCH = 64  # scenes run in batches of one shape, so all of them share one compilation
Point = tuple[float, float]


class Until(enum.IntEnum):
    LIMIT = 0
    WIPED_OUT = 1  # a side has nothing left; the scene then runs one more decision
    ORDER_DONE = 2  # side a's first entity is idle


class Actor(NamedTuple):
    """An entity, with the order that it gets before the first tick."""

    kind: str
    at: Point
    order: int = CONTINUE
    target: int = 0
    goal: Point = (0, 0)


class Scene(NamedTuple):
    a: Sequence[Actor]
    b: Sequence[Actor]
    until: Until
    limit: int
    full_sight: bool = True
    money: int = 0
    mine: Point | None = None
    seeks: bool = False  # on every decision, order everyone at the nearest enemy it can hurt
    one_shot: bool = False  # weapons never reload


class Ending(NamedTuple):
    """How scenes ended, on a leading axis."""

    ticks: np.ndarray  # when `until` was first seen to hold, or NONE
    hp: np.ndarray  # [2] summed over each side
    starting_hp: np.ndarray  # [2]
    money: np.ndarray  # side a's


class _Script(NamedTuple):
    kind: Array
    position: Array
    orders: Orders
    mine_cell: Array
    mine_amount: Array
    until: Array
    limit: Array
    full_sight: Array
    money: Array
    seeks: Array
    one_shot: Array


def play_scenes(scenes: Sequence[Scene], step_ticks: int) -> Ending:
    largest = max(len(side) for scene in scenes for side in (scene.a, scene.b))
    field = Layout(np.ones((grid.SIZE, grid.SIZE), bool), [[(HALL, 0, 0)]] * 2)
    rules = standard_rules()._replace(victory=jnp.int32(NO_VICTORY))
    slots = max(Game.slots, 1 << largest.bit_length())
    game = Game(rules, stack_layouts([field]), slots, step_ticks)
    scripts = [_script(scene, slots) for scene in scenes]
    scripts += scripts[-1:] * (-len(scripts) % BATCH)
    endings = [
        _play(game, jax.tree.map(lambda *rows: np.stack(rows), *scripts[start : start + BATCH]))
        for start in range(0, len(scripts), BATCH)
    ]
    return Ending(*(np.concatenate(part)[: len(scenes)] for part in zip(*endings, strict=True)))


def _script(scene: Scene, slots: int) -> _Script:
    def cell(point: Point) -> int:
        return round(point[1]) * grid.SIZE + round(point[0])

    table: Any = np.zeros((5, 2, slots), np.int32)
    table[0] = EMPTY
    for player, side in enumerate((scene.a, scene.b)):
        for slot, actor in enumerate(side):
            x, y = np.rint(np.add(actor.at, 0.5) * grid.FINE).astype(np.int32)
            order = actor.order, actor.target, cell(actor.goal)
            table[:, player, slot] = KINDS.index(actor.kind), grid.position_at(x, y), *order
    kind, position, *orders = table
    mine = (cell(scene.mine), MINE_AMOUNT) if scene.mine else (0, 0)
    settings = scene.until, scene.limit, scene.full_sight, scene.money, scene.seeks, scene.one_shot
    numbers = np.array([*mine, *settings], np.int32)
    return _Script(kind, position, Orders(*orders), *numbers)


@compiling.jit
def _play(game: Game, scripts: _Script) -> tuple[Array, ...]:
    return jax.vmap(functools.partial(_play_one, game))(scripts)


def _play_one(game: Game, script: _Script) -> tuple[Array, ...]:
    rules = game.rules._replace(
        sight=jnp.where(script.full_sight, FULL_SIGHT, game.rules.sight),
        reload=jnp.where(script.one_shot, script.limit + game.decision_ticks, game.rules.reload),
    )
    game = Game(rules, game.maps, game.slots, game.step_ticks)
    opening = _opening(game, script)

    def running(carry: tuple[State, Array]) -> Array:
        state, ended = carry
        lingers = (script.until == Until.WIPED_OUT) & (state.tick == ended)
        return jnp.where(ended == NONE, state.tick < script.limit, lingers)

    def decision(carry: tuple[State, Array]) -> tuple[State, Array]:
        state, ended = carry
        scripted = script.orders._replace(order=script.orders.order * (state.tick == 0))
        sought = jax.vmap(functools.partial(_attack_nearest, rules))(game.observe_both(state))
        state = game.step(state, select(script.seeks == 1, sought, scripted))
        over = (script.until == Until.WIPED_OUT) & (state.units.kind == EMPTY).all(1).any()
        over |= (script.until == Until.ORDER_DONE) & (state.units.order[0, 0] == IDLE)
        return state, jnp.where(over & (ended == NONE), state.tick, ended)

    state, ended = lax.while_loop(running, decision, (opening, jnp.int32(NONE)))
    return ended, state.units.hp.sum(1), opening.units.hp.sum(1), state.money[0]


def _opening(game: Game, script: _Script) -> State:
    blank = game.init_on(0)
    unseen = blank.knowledge.enemies._replace(kind=jnp.full_like(script.kind, EMPTY))
    state = blank._replace(
        units=fresh_units(script.kind, script.position, lookup(game.rules.hp, script.kind)),
        money=jnp.full(2, script.money),
        knowledge=blank.knowledge._replace(enemies=unseen),
        mine_cell=blank.mine_cell.at[0].set(script.mine_cell),
        mine_amount=blank.mine_amount.at[0].set(script.mine_amount),
    )
    return engine.look_around(game.rules, state)


def _attack_nearest(rules: Rules, obs: Observation) -> Orders:
    """Ties go to the lowest slot. A tower is only ordered at an enemy closer than its range."""
    kind = obs.units.kind
    (x, y), (to_x, to_y) = grid.fine_xy(obs.units.position), grid.fine_xy(obs.enemies.position)
    distance2 = (x[:, None] - to_x[None]) ** 2 + (y[:, None] - to_y[None]) ** 2
    allowed = jnp.pad(rules.damage > 0, (0, 1))[kind][:, obs.enemies.kind]
    allowed &= (kind != TOWER)[:, None] | (distance2 < (rules.range[TOWER] * grid.FINE) ** 2)
    nearest = jnp.argmin(jnp.where(allowed, distance2, jnp.iinfo(jnp.int32).max), 1)
    return Orders(jnp.where(allowed.any(1), ATTACK, CONTINUE), nearest, jnp.zeros_like(kind))
