"""Group commands: an action and one parameter, which change a player's standing commands.

Parameters share one index space, so that a network can point at any of them: the default, the
PLACES, the AMOUNTS, the mines and then the enemy's slots.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrts.arrays import NONE
from jaxrts.game import places
from jaxrts.game.maps import MINES
from jaxrts.game.places import PLACES
from jaxrts.game.rules import (
    BUILDINGS,
    EMPTY,
    HALL,
    KINDS,
    MAKER,
    PEASANT,
    SOLDIERS,
    TOWER,
    UNITS,
)
from jaxrts.game.state import (
    ASSAULT,
    FIND_ENEMY,
    FIND_MINES,
    GUARD,
    RAID,
    RETREAT,
    SIEGE,
    Observation,
    Standing,
)

_STANCES = {"defend": GUARD, "attack": ASSAULT, "raid": RAID, "siege": SIEGE, "retreat": RETREAT}
VERBS = ("continue", "gather", "scout", "prospect", "build", "train", *_STANCES)
_CONTINUE, _GATHER, _SCOUT, _PROSPECT, _BUILD, _TRAIN, _DEFEND, _ATTACK, _, _, _RETREAT = range(11)
ARMY = EMPTY  # as a subject: every soldier

_TABLE = [
    *((verb, EMPTY) for verb in VERBS[:_BUILD]),
    *(("build", kind) for kind in BUILDINGS),
    *(("train", kind) for kind in UNITS),
    *((verb, kind) for verb in _STANCES for kind in (ARMY, *SOLDIERS)),
    ("attack", PEASANT),
    ("retreat", PEASANT),
]
ACTIONS = tuple(
    verb if verb in VERBS[:_BUILD] else f"{verb}({(*KINDS, 'army')[kind]})" for verb, kind in _TABLE
)
VERB = np.array([VERBS.index(verb) for verb, _ in _TABLE], np.int32)
SUBJECT = np.array([kind for _, kind in _TABLE], np.int32)

AMOUNTS = (3, 5, 7, 9, 12)
_IN_THE_BASE = np.array([place != "centre" for place in PLACES])
DEFAULT, FIRST_PLACE = 0, 1
FIRST_AMOUNT = FIRST_PLACE + len(PLACES)
FIRST_MINE = FIRST_AMOUNT + len(AMOUNTS)
FIRST_ENEMY = FIRST_MINE + MINES


class Command(NamedTuple):
    """One player's command for one decision. Action 0 is "continue"."""

    action: Array  # [] an index of ACTIONS
    parameter: Array  # [] DEFAULT, or what the action points at


def parameter_names(slots: int) -> tuple[str, ...]:
    mines, enemies = (f"mine {m}" for m in range(MINES)), (f"enemy {s}" for s in range(slots))
    return ("default", *PLACES, *(f"up to {amount}" for amount in AMOUNTS), *mines, *enemies)


def legal_actions(obs: Observation) -> Array:
    """[A] True where the player has, or has ordered, what the action needs. Money can wait."""
    have = (obs.own_count + obs.making > 0) | (jnp.arange(EMPTY) == obs.standing.build)
    needed = np.select(
        [VERB == _TRAIN, VERB <= _BUILD], [np.array((*MAKER, 0))[SUBJECT], PEASANT], SUBJECT
    )
    have |= jnp.arange(EMPTY) == obs.standing.train
    return jnp.append(have, have[SOLDIERS.start : SOLDIERS.stop].any())[needed] | (VERB == 0)


def _takes(verb: Array, subject: Array) -> tuple[Array, Array, Array, Array]:
    """Which PLACES an action takes, and whether it takes an amount, a mine and an enemy."""
    at_place = (verb == _DEFEND) | (verb == _RETREAT) | ((verb == _BUILD) & _IN_THE_BASE)
    outpost = (verb == _BUILD) & ((subject == HALL) | (subject == TOWER))
    at_mine = (verb == _GATHER) | (verb == _DEFEND) | outpost
    return at_place, (verb == _TRAIN) & (subject == PEASANT), at_mine, verb == _ATTACK


def legal_parameters(obs: Observation, action: Array) -> Array:
    """[P] True for the parameters that an action can take. There is always one."""
    verb, subject = jnp.asarray(VERB)[action], jnp.asarray(SUBJECT)[action]
    at_place, hires, at_mine, aims = _takes(verb, subject)
    kind, slot = obs.enemies.kind, jnp.arange(len(obs.enemies.kind))
    # A command aims at a kind, so one enemy of each kind stands for the rest.
    first = ~jnp.any((kind[:, None] == kind[None]) & (slot[:, None] < slot[None]), 0)
    return jnp.concatenate(
        [
            (~at_place.any() & ~hires)[None],
            at_place,
            jnp.full(len(AMOUNTS), hires),
            at_mine & (obs.mine_amount > 0),
            aims & (kind != EMPTY) & first,
        ]
    )


def apply_command(obs: Observation, command: Command) -> Standing:
    """The standing commands after `command`.

    An illegal action is ignored. A parameter that does not fit the action, or points at something
    that has gone, counts as the default: the nearest mine, the front, no limit, any enemy.
    """
    standing, parameter = obs.standing, command.parameter
    legal = jnp.any(legal_actions(obs) & (jnp.arange(len(ACTIONS)) == command.action))
    action = jnp.where(legal, command.action, 0)
    verb, subject = jnp.asarray(VERB)[action], jnp.asarray(SUBJECT)[action]

    def pointed(values: Array, first: int, usable: Array, default: Array | int) -> Array:
        hit = (jnp.arange(len(values)) == parameter - first) & usable
        return jnp.where(hit.any(), jnp.sum(values * hit), default)

    at_place, hires, at_mine, aims = _takes(verb, subject)
    known_mine, landmarks = at_mine & (obs.mine_amount > 0), places.places(obs)
    mine = pointed(jnp.arange(MINES), FIRST_MINE, known_mine, NONE)
    cell = pointed(landmarks, FIRST_PLACE, at_place, landmarks[PLACES.index("front")])
    cell = pointed(obs.mine_cell, FIRST_MINE, known_mine, cell)
    amount = pointed(jnp.array(AMOUNTS), FIRST_AMOUNT, hires, len(obs.units.kind))
    focus = pointed(obs.enemies.kind, FIRST_ENEMY, aims, EMPTY)

    groups = jnp.arange(len(UNITS))
    addressed = (verb >= _DEFEND) & jnp.where(subject == ARMY, groups != PEASANT, groups == subject)
    stance = jnp.where(addressed, jnp.array([*_STANCES.values()])[verb - _DEFEND], standing.stance)
    trains = (verb == _TRAIN) & ~hires
    errand = jnp.where(verb == _PROSPECT, FIND_MINES, standing.errand)
    return standing._replace(
        mine=jnp.where(verb == _GATHER, mine, standing.mine),
        peasants=jnp.where(hires, amount, standing.peasants),
        train=jnp.where(trains, subject, standing.train),
        quota=jnp.where(trains, amount, standing.quota),
        build=jnp.where(verb == _BUILD, subject, standing.build),
        site=jnp.where(verb == _BUILD, cell, standing.site),
        errand=jnp.where(verb == _SCOUT, FIND_ENEMY, errand),
        stance=jnp.where((verb == _GATHER) & (groups == PEASANT), GUARD, stance),
        focus=jnp.where(addressed, focus, standing.focus),
        post=jnp.where(addressed, cell, standing.post),
    )
