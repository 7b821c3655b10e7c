"""Guesses at what the fog hides, made from one player's observation and a key."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import NONE, lookup, rank, select, stack
from jaxrts.game import bots, engine, fog, grid, places
from jaxrts.game.rules import (
    CAVALRY,
    EMPTY,
    HALL,
    MAKER,
    PEASANT,
    SOLDIERS,
    TOWER,
    Rules,
)
from jaxrts.game.state import (
    PLAYING,
    UNSEEN,
    Enemies,
    Knowledge,
    Observation,
    State,
    Units,
    fresh_units,
    no_commands,
)

START_MONEY, START_PEASANTS, MANY_PEASANTS = 500, 3, 10
INCOME = 0.031  # of one peasant in a tick, at a typical mine with a few fellows
FIRST_INCOME, FIRST_SOLDIER = 200, 550  # ticks
SAVINGS = 150  # the most that the enemy is thought to leave unspent
HOME_ORE = 3000
MINE_OFFSETS = (2, 4, 7)  # of the enemy's mines from its hall, along each axis
FOUND_BY = 4000  # the tick by which the enemy has surely found the player's base


class Luck(NamedTuple):
    """The draws behind one guess, each from 0 to 1."""

    army: Array
    ambition: Array
    wealth: Array
    found: Array
    patience: Array


def spread_luck(key: Array, count: int) -> Luck:
    """A Latin hypercube: a few guesses then cover the possibilities far better than free draws."""
    order_key, offset_key = jax.random.split(key)
    order = jax.random.uniform(order_key, (len(Luck._fields), count))
    stratum = jnp.sum(order[:, :, None] > order[:, None], -1)
    return Luck(*(stratum + jax.random.uniform(offset_key, (len(Luck._fields), 1))) / count)


def guess_style(obs: Observation, luck: Luck, key: Array) -> bots.Style:
    """An opponent that fits what has been seen. Nothing tells it who the real one is.

    One that `adapts` is played by the rollout policy, with many peasants; any other by a bot.
    """
    seen, soldiers = obs.enemy_count, jnp.array(SOLDIERS)
    fits = 4.0 * seen[soldiers] + jnp.minimum(seen[jnp.array(MAKER)[soldiers]], 1)
    style = bots.draw_style(key, bots.MEDIUM)
    # A bot keeps few peasants, and has a building up before a scout can get there.
    unlike_a_bot = (seen[PEASANT] > style.peasants + 1) | (seen[HALL] > 1)
    like_a_bot = (seen[HALL] > 0) & (seen[PEASANT] > 0) & (jnp.sum(seen[TOWER:]) > 1)
    ambitious = unlike_a_bot | (luck.ambition < jnp.where(like_a_bot, 0.2, 0.6))
    answers_us = ambitious & (soldiers == bots.counter(obs.own_count))
    melee = ambitious & (soldiers <= CAVALRY)
    odds = jax.nn.softmax(10 * fits - 2.0 * (soldiers > bots.ARMIES[-1]) + 1.5 * answers_us + melee)
    return style._replace(
        army=soldiers[jnp.sum(jnp.cumsum(odds)[:-1] < luck.army)],
        adapts=ambitious,
        attack_size=jnp.where(ambitious, 2 + 4 * luck.patience, 3 + 3 * luck.patience).astype(int),
        peasants=jnp.maximum(jnp.where(ambitious, MANY_PEASANTS, style.peasants), seen[PEASANT]),
        army_limit=jnp.where(ambitious, len(obs.units.kind), style.army_limit),
    )


def imagine(rules: Rules, obs: Observation, luck: Luck, key: Array) -> tuple[State, bots.Style]:
    """A whole game that agrees with `obs`, with the observer as player 0, and its opponent."""
    style_key, hall_key = jax.random.split(key)
    style = guess_style(obs, luck, style_key)
    hall = places.known(places.base(obs.enemies), _draw_cell(_hall_candidates(obs), hall_key))
    income = INCOME * (0.7 + 0.6 * luck.wealth) * style.peasants
    earned = income * jnp.maximum(obs.tick - FIRST_INCOME, 0)
    earned = jnp.minimum(earned, HOME_ORE).astype(jnp.int32)
    hidden, money = _hidden_entities(rules, obs, style, earned)
    mine_cell, mine_amount = _mines(obs, hall, earned)

    slots, mines = len(obs.units.kind), len(mine_cell)
    ours = Knowledge(obs.enemies, obs.mine_amount, obs.explored, obs.destroyed)
    theirs = fog.blank_knowledge(slots, mines)
    own = Enemies(obs.units.kind, obs.units.position, obs.units.hp, theirs.enemies.visible)
    found_by = jnp.where(style.adapts, FOUND_BY // 3, FOUND_BY)
    remembered = fog.remembered_building(own) & (luck.found * found_by < obs.tick)
    theirs = theirs._replace(enemies=select(remembered, own, theirs.enemies), mines=mine_amount)
    train = jnp.where(_has_chosen(obs, style), style.army, EMPTY)
    state = State(
        units=stack(obs.units, _place(rules, obs.enemies, hidden, hall)),
        money=jnp.stack([obs.money, money]),
        knowledge=stack(ours, theirs),
        standing=stack(obs.standing, no_commands()._replace(peasants=style.peasants, train=train)),
        expected=jnp.stack([obs.expected, obs.land]),
        mine_cell=mine_cell,
        mine_amount=mine_amount,
        terrain=obs.terrain,
        tick=obs.tick,
        result=jnp.int32(PLAYING),
    )
    return engine.look_around(rules, state), style


def _has_chosen(obs: Observation, style: bots.Style) -> Array:
    """Whether the enemy has settled on an army. An ambitious one hires and scouts first."""
    return (
        ~style.adapts | (obs.tick >= 2 * FIRST_SOLDIER) | (bots.counter(obs.enemy_count) != EMPTY)
    )


def _hall_candidates(obs: Observation) -> Array:
    likely, unexplored = obs.expected & ~obs.explored, obs.land & ~obs.explored
    return jnp.where(likely.any(), likely, jnp.where(unexplored.any(), unexplored, obs.expected))


def _draw_cell(rows: Array, key: Array) -> Array:
    """A uniformly drawn member of `rows`."""
    row_key, column_key = jax.random.split(key)
    y = jax.random.categorical(row_key, jnp.log(jax.lax.population_count(rows).astype(float)))
    x = jax.random.categorical(column_key, jnp.log(grid.to_plane(rows)[y].astype(float)))
    return grid.cell_at(x, y)


def _hidden_entities(
    rules: Rules, obs: Observation, style: bots.Style, earned: Array
) -> tuple[Array, Array]:
    """[K] enemies to add to those on view, and the enemy's bank.

    The enemy has all that was seen and not seen to die. Unless its hall is in sight, it has also
    spent its likely income as its style would.
    """
    kinds, seen = jnp.arange(EMPTY), obs.enemy_count
    watched = jnp.any((obs.enemies.kind == HALL) & obs.enemies.visible)
    maker = lookup(jnp.array(MAKER), style.army)
    peasants = jnp.minimum(style.peasants, START_PEASANTS + obs.tick // rules.make_ticks[PEASANT])
    built = _has_chosen(obs, style) & (obs.tick >= rules.make_ticks[maker])
    usual = (kinds == PEASANT) * peasants + (kinds == maker) * built
    has_hall = (kinds == HALL) & (obs.own_count[HALL] > 0)  # a battle has none on either side
    have = jnp.maximum(seen, jnp.where(has_hall.any() & ~watched, usual, 0) + has_hall)

    given = rules.cost[HALL] + START_PEASANTS * rules.cost[PEASANT] + START_MONEY
    budget = jnp.maximum(given + earned - obs.destroyed - jnp.sum(have * rules.cost), 0)
    price, trained = jnp.maximum(rules.cost[style.army], 1), rules.make_ticks[style.army]
    most = jnp.minimum(style.army_limit, (obs.tick - FIRST_SOLDIER + trained) // trained)
    room = jnp.maximum(most - jnp.sum(have[SOLDIERS.start : TOWER]), 0) * (
        has_hall.any() & ~watched
    )
    recruits = jnp.minimum(budget // price, room * built)
    left = budget - recruits * price
    money = jnp.where(obs.tick < 2 * FIRST_SOLDIER, left, jnp.minimum(left, SAVINGS))
    hidden = have + (kinds == style.army) * recruits - fog.count_kinds(obs.enemies.kind)
    return hidden, money * has_hall.any()


def _place(rules: Rules, enemies: Enemies, hidden: Array, hall: Array) -> Units:
    """The known enemies in their own slots, and the hidden ones at the hall. Buildings go first."""
    free = enemies.kind == EMPTY
    reached = rank(free)[:, None] >= jnp.cumsum(hidden[::-1])[None]
    added = jnp.where(reached.all(1), EMPTY, EMPTY - 1 - jnp.sum(reached, 1))
    return fresh_units(
        kind=jnp.where(free, added, enemies.kind),
        position=jnp.where(free, grid.centre(hall), enemies.position),
        hp=jnp.where(free, lookup(rules.hp, added), enemies.hp),
    )


def _mines(obs: Observation, hall: Array, earned: Array) -> tuple[Array, Array]:
    """Known mines as last seen, and in unexplored land the enemy's three and one more of ours."""
    unseen, unexplored = obs.mine_amount == UNSEEN, obs.land & ~obs.explored
    x, y = grid.cell_xy(hall)
    last_x, last_y = grid.cell_xy(obs.extent)
    offset = jnp.array(MINE_OFFSETS)
    wanted = grid.cell_at(
        x + jnp.sign(last_x // 2 - x) * offset, y + jnp.sign(last_y // 2 - y) * offset
    )
    cells = jax.vmap(grid.nearest_in, (None, 0))(
        unexplored, jnp.append(wanted, places.place(obs, 6))
    )
    share = HOME_ORE // len(MINE_OFFSETS)
    amounts = jnp.append(jnp.clip(share * (1 + jnp.arange(len(offset))) - earned, 0, share), share)

    def known_near(cell: Array) -> Array:
        return jnp.sum(~unseen & (grid.distance2(obs.mine_cell, cell) <= 100))

    needed = jnp.append(
        jnp.arange(len(offset)) >= known_near(hall), known_near(places.home(obs)) < 3
    )
    amounts *= needed & (cells != NONE)
    turn = jnp.where(unseen, rank(unseen), NONE)
    return (
        jnp.where(unseen, lookup(jnp.maximum(cells, 0), turn), obs.mine_cell),
        jnp.where(unseen, lookup(amounts, turn), obs.mine_amount),
    )
