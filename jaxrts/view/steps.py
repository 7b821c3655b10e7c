"""The commands of a plan in words, and where they lie on the map."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrts.arrays import NONE
from jaxrts.game import KINDS, Observation, commands, places
from jaxrts.game.rules import DRAGON, MAKER, PEASANT, SOLDIERS
from jaxrts.view.recording import Point, Step
from jaxrts.view.sights import cell_point, points
from jaxrts.view.style import BADGE, RING

MARCHES = ("scout", "attack", "raid", "siege")  # with no parameter, these head for the enemy


def describe_steps(obs: Observation, actions: Any, parameters: Any) -> Iterator[Step | None]:
    """One for each edge of a course of action; None for "continue".

    `obs` is what the plan was made from. All are NumPy arrays.
    """
    pointed: list[Point | None] = []
    sites: dict[int, Point | None] = {}  # of the buildings that earlier steps order
    for action, parameter in zip(actions.tolist(), parameters.tolist(), strict=True):
        if not action:
            yield None
            continue
        words, at = _argument(obs, parameter)
        source, at = _route(obs, action, at, sites)
        text = commands.ACTIONS[action] + (f" -> {words}" if words else "")
        yield Step(
            number=len(pointed) + 1,
            text=text,
            at=at,
            badge=at and _badge(obs, at, pointed.count(at)),
            arrow=_arrow(source, at) if source and at else None,
        )
        pointed.append(at)


def _route(
    obs: Observation, action: int, at: Point | None, sites: dict[int, Point | None]
) -> tuple[Point | None, Point | None]:
    """Where those who obey a command set out from, if they go anywhere, and where it points."""
    verb, subject = commands.VERBS[commands.VERB[action]], int(commands.SUBJECT[action])
    if verb == "train":
        return None, _first(obs, [MAKER[subject]]) or sites.get(MAKER[subject])
    if verb == "build":
        sites[subject] = at
    if at is None and verb in MARCHES and (cell := int(_landmarks(obs)[1])) != NONE:
        at = cell_point(cell)
    if verb == "scout":
        return _first(obs, [DRAGON]) or _first(obs, [PEASANT]), at
    if verb in (*MARCHES, "defend", "retreat"):
        return _first(obs, list(SOLDIERS) if subject == commands.ARMY else [subject]), at
    return None, at


def _badge(obs: Observation, at: Point, earlier: int) -> Point:
    """On the ring, towards the middle of the map, and clear of the badges that are there."""
    inwards = np.angle(complex(*cell_point(obs.extent)) / 2 - complex(*at))
    return _point(complex(*at) + (RING + BADGE / 2) * np.exp(1j * (inwards + 0.8 * earlier)))


def _arrow(source: Point, at: Point) -> list[Point] | None:
    """A polygon that ends at the badge's reach, if there is room for one."""
    way = complex(*at) - complex(*source)
    tip = abs(way) - RING - 2 * BADGE
    if tip < 2.5:
        return None
    half = [1 + 0.07j, tip - 1 + 0.12j, tip - 1.1 + 0.45j]
    outline = *half, tip, *(corner.conjugate() for corner in reversed(half))
    return [_point(complex(*source) + corner * way / abs(way)) for corner in outline]


def _point(point: complex) -> Point:
    return round(float(point.real), 2), round(float(point.imag), 2)


def _argument(obs: Observation, parameter: int) -> tuple[str, Point | None]:
    if parameter >= commands.FIRST_ENEMY:
        slot = parameter - commands.FIRST_ENEMY
        return KINDS[obs.enemies.kind[slot]], tuple(points(obs.enemies.position[slot]).tolist())
    if parameter >= commands.FIRST_MINE:
        at = cell_point(obs.mine_cell[parameter - commands.FIRST_MINE])
        return f"the mine at {at}", at
    name = commands.parameter_names(0)[parameter]
    if name in places.PLACES:
        return name, cell_point(_landmarks(obs)[0][places.PLACES.index(name)])
    return "" if parameter == commands.DEFAULT else name, None


def _first(obs: Observation, kinds: list[int]) -> Point | None:
    """Where the player's first entity of these kinds stands."""
    found = points(obs.units.position[np.isin(obs.units.kind, kinds)])
    return tuple(found[0].tolist()) if len(found) else None


@jax.jit
def _landmarks(obs: Observation) -> tuple[Array, Array]:
    """The cells of the places, and the enemy's hall or else where the search for it goes next."""
    unexplored = places.next_to_explore(obs, places.home(obs), jnp.bool_(True))
    return places.places(obs), places.known(places.base(obs.enemies), unexplored)
