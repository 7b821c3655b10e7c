"""Where a scenario's starting entities stand."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from jaxrts.game.rules import BUILDINGS, KINDS
from jaxrts.game.scenarios.drawing import Ground, Point
from jaxrts.game.scenarios.schema import Entities

Side = list[tuple[int, int, int]]  # (kind, x, y)
USUAL_START = (Entities(kind="town_hall"), Entities(kind="peasant", count=3))


def check_ground(ground: Ground, entities: Sequence[Entities]) -> None:
    """Refuses a drawn map on which something is out of place or cannot be reached on foot."""
    height, width = ground.land.shape
    points = [(f"base {p}", base) for p, base in enumerate(ground.bases) if base]
    for index, group in enumerate(entities):
        if group.at is None:
            for player in (p for p in group.players if ground.bases[p] is None):
                raise ValueError(
                    f"map.drawing: mark player {player}'s base with '{player}', "
                    f"or give its {group.kind} a place with `at`"
                )
            continue
        x, y = group.at
        if group.player is None:
            raise ValueError(f"entities.{index}: an entity with `at` needs a player, 0 or 1")
        if x >= width or y >= height:
            raise ValueError(f"entities.{index}.at: {x, y} is outside the {width} x {height} map")
        if group.kind != "dragon":
            if not ground.land[y, x]:
                raise ValueError(f"entities.{index}.at: the {group.kind} at {x, y} is in water")
            points.append((f"player {group.player}'s {group.kind}", group.at))
    points += [("the mine", mine) for mine in ground.mines]
    parts, _ = ndimage.label(ground.land)
    for name, point in points[1:]:
        first_name, first = points[0]
        if parts[point[::-1]] != parts[first[::-1]]:
            raise ValueError(
                f"map.drawing: no route between {first_name} at {first} and {name} at {point}"
            )


def place(ground: Ground, entities: Sequence[Entities]) -> tuple[Side, Side]:
    """Each player's entities, in the order given, on a cell each.

    Single entities with `at` choose first, so they get that very cell; then buildings.
    """
    parts, _ = ndimage.label(ground.land)
    free = np.ones_like(ground.land)
    for x, y in ground.mines:
        free[y, x] = False
    ys, xs = np.indices(free.shape)
    cells: dict[tuple[int, int], list[Point]] = {}

    def turn(index: int) -> tuple[bool, bool, bool]:
        group = entities[index]
        return group.at is None, group.count > 1, KINDS.index(group.kind) not in BUILDINGS

    for index in sorted(range(len(entities)), key=turn):
        group = entities[index]
        for player in group.players:
            origin = group.at or ground.bases[player]
            assert origin
            x, y = origin
            if group.at and not free[y, x]:
                raise ValueError(f"entities.{index}.at: {x, y} holds a mine or another entity")
            usable = np.flatnonzero(free & ((parts == parts[y, x]) | (group.kind == "dragon")))
            usable = usable[::-1] if player else usable  # ties break alike on a symmetric map
            if len(usable) < group.count:
                raise ValueError(f"entities.{index}: the map has no room for {group.count} more")
            distance = ((xs - x) ** 2 + (ys - y) ** 2).flat[usable]
            taken = usable[np.argsort(distance, kind="stable")[: group.count]]
            free.flat[taken] = False
            cells[index, player] = [(int(xs.flat[cell]), int(ys.flat[cell])) for cell in taken]

    def side(player: int) -> Side:
        kinds = enumerate(KINDS.index(group.kind) for group in entities)
        return [(kind, *cell) for index, kind in kinds for cell in cells.get((index, player), ())]

    return side(0), side(1)
