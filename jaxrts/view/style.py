"""Colours, shapes and sizes. The page and the pictures both draw from these.

A polygon is a list of points in a box from -10 to 10, with y downwards. Other lengths are in cells.
"""

import math
from typing import Any, NamedTuple

from jaxrts.game.rules import KINDS, SOLDIERS, TOWER
from jaxrts.game.state import ORDERS

Polygon = list[tuple[float, float]]

COLOURS = {
    "paper": "#ffffff",
    "ink": "#1c2430",
    "muted": "#636d7b",
    "rule": "#dde1e7",
    "land": "#eff0e4",
    "water": "#b4d5e8",
    "fog": "#39445a",
    "plan": "#6d3bc0",
    "tint": "#f4effc",
    "health": "#2f9e55",
    "hurt": "#3a3f47",
}
# For side 0, side 1 and the mines: the colour of units, and that of buildings.
SIDES = (("#2173cf", "#174a87"), ("#e0552b", "#983114"), ("#dfa514", "#dfa514"))
NEUTRAL = 2
FOG = 0.17  # the opacity of one layer: one lies over what is out of sight, two over the unexplored
FAINT = 0.45  # the opacity of what is remembered, or not yet built
OUTLINE = 0.07
BAR = 0.16  # the height of a bar of hit points
BARRED = SOLDIERS  # the kinds that have one even when they are unhurt
BADGE = 0.52  # the radius of a step's number
RING = 1.15  # round the place that a step points at
PEN = 0.12  # the width of that ring
ARROW = 0.6  # the opacity of the arrow that leads to it
INSET = 0.85  # the size of what a building is training
LINES = {  # the opacity and the width of the line from an entity to what its order points at
    "move": (0.35, 0.06),
    "attack": (0.5, 0.07),
    "gather": (0.25, 0.05),
    "build": (0.5, 0.06),
}
CURVES = {"economy": "Economy", "army": "Army", "value": "Predicted value"}


class Shape(NamedTuple):
    size: float  # the side of its box
    body: Polygon  # in its side's colour
    marks: list[Polygon]  # in white


def _polygon(text: str) -> Polygon:
    return [(float(x), float(y)) for x, y in (pair.split(",") for pair in text.split())]


def _mirrored(text: str) -> Polygon:
    """A symmetrical polygon, from its right half."""
    half = _polygon(text)
    return half + [(-x, y) for x, y in reversed(half)]


def _round(*radii: float, x: float = 0, y: float = 0, corners: int = 24) -> Polygon:
    """A regular polygon or, with several radii to take in turn, a cog."""
    turns = ((2 * math.pi * i / corners, radii[i % len(radii)]) for i in range(corners))
    return [(round(x + r * math.cos(a), 2), round(y + r * math.sin(a), 2)) for a, r in turns]


def _housed(*marks: Polygon) -> Shape:
    """A building, with the sign of what it makes."""
    signs = [[(round(0.85 * x, 2), round(0.85 * y + 1.3, 2)) for x, y in mark] for mark in marks]
    return Shape(1.6, _mirrored("0,-10 9.5,-4 9.5,9 0,9"), signs)


_SPEAR = _mirrored("0,-6.6 3,0.6 0.9,1.4 0.9,7.4")
_SWORD = _mirrored("0,-7.6 1.5,-5.4 1.5,1.8 4.2,1.8 4.2,3.6 1,3.6 1,7.2")
_HORSE = _polygon(
    "-3.6,6.4 5.4,6.4 5.6,0.5 4.2,-3.6 1.2,-5.8 0.2,-7.8 -1.4,-5.6 -3.6,-4.2 -6.8,0 -5.2,1.9"
    " -2.8,0.6 -0.6,-0.2 -1.2,2"
)
_PICK = [
    _mirrored("0,-6.4 3.8,-5.2 7,-1.4 3.4,-3 0,-3.4"),
    _mirrored("1.1,-4 1.1,7"),
]
_BOW = [
    _polygon("-2.4,-6 0.6,-4.4 2.2,-2 2.6,0 2.2,2 0.6,4.4 -2.4,6 -0.4,3.2 0.7,0 -0.4,-3.2"),
    _polygon("-6,-0.7 4,-0.7 4,-2 7.4,0 4,2 4,0.7 -6,0.7"),
]
_ENGINE = [
    _polygon("-6,1 6,1 6,2.8 -6,2.8"),
    _polygon("-4.4,1.2 2,-4.6 3.2,-3.2 -2,1.4"),
    _round(2.2, x=3.2, y=-4.4),
    *(_round(2.1, x=x, y=4.4) for x in (-3.4, 3.4)),
]
SHAPES = {
    "peasant": Shape(0.85, _round(10), _PICK),
    "spearman": Shape(1.55, _mirrored("0.8,-10.5 10,7 9.2,8.6"), [_SPEAR]),
    "swordman": Shape(1.35, _mirrored("0,-10 8.6,-8 8.6,1 7.2,5 4.4,8.2 0,10.6"), [_SWORD]),
    "cavalry": Shape(1.35, _round(10), [_HORSE]),
    "archer": Shape(1.55, _round(10.4, corners=4), _BOW),
    "dragon": Shape(
        2.0,
        _mirrored(
            "0,-8.4 1.9,-6 1.2,-3.4 2.6,-2.6 5.6,-7.4 10.4,-2.4 10,3.4 7.8,0.8 6,3.8 4.2,1.4 2,3.6"
            " 0.8,6.4 2.2,7 0,10"
        ),
        [_mirrored("0,-2.4 0.9,0 0,3")],
    ),
    "catapult": Shape(1.45, _round(10.4, corners=6), _ENGINE),
    "guard_tower": Shape(
        1.6,
        _mirrored("1.5,-10 1.5,-7.6 3.6,-7.6 3.6,-10 6.6,-10 6.6,-4.4 4.4,-2.6 5.6,10"),
        [_mirrored("0,-2 1.5,-0.4 1.5,4.4")],
    ),
    "town_hall": Shape(
        2.0,
        _mirrored("0,-10.4 4,-5 4,-2 5.4,-2 5.4,-6.4 6.9,-6.4 6.9,-5 8.4,-5 8.4,-6.4 10,-6.4 10,8"),
        [_mirrored("0,1 1.7,1.7 2.5,3.4 2.5,7"), _round(1.3, y=-3.6)],
    ),
    "barrack": _housed(_SPEAR),
    "blacksmith": _housed(_SWORD),
    "stable": _housed(_HORSE),
    "workshop": _housed(_round(6.8, 6.8, 4.6, 4.6, corners=32)),
    "mine": Shape(
        1.15,
        _mirrored("5.4,-7.6 10,-1.6 0,9.4"),
        [_mirrored("0,-2.2 7,-2.2 6.4,-1 0,-1"), _polygon("-3.6,-5.6 0,-5.6 -1.4,-3.4 -5.2,-3.4")],
    ),
}


def as_data() -> dict[str, Any]:
    """All of the above, for the page's script."""
    return {
        "colours": COLOURS,
        "sides": SIDES,
        "neutral": NEUTRAL,
        "fog": FOG,
        "faint": FAINT,
        "outline": OUTLINE,
        "bar": BAR,
        "barred": list(BARRED),
        "badge": BADGE,
        "ring": RING,
        "pen": PEN,
        "arrow": ARROW,
        "inset": INSET,
        "lines": LINES,
        "curves": CURVES,
        "shapes": {name: shape._asdict() for name, shape in SHAPES.items()},
        "kinds": KINDS,
        "firstBuilding": TOWER,
        "orders": ORDERS,
    }
