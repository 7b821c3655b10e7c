"""A scenario's map and entities as a bank of maps."""

import functools

import numpy as np

from jaxrts.game.generate import Split, generate_layouts
from jaxrts.game.maps import Layout, Maps, stack_layouts
from jaxrts.game.scenarios import generators
from jaxrts.game.scenarios.drawing import Ground, read_drawing
from jaxrts.game.scenarios.placement import USUAL_START, place
from jaxrts.game.scenarios.schema import Entities, MapTable

Start = tuple[Entities, ...] | None  # None: a hall and three peasants a side


@functools.lru_cache(maxsize=4)
def make_maps(table: MapTable, entities: Start, terrains: int, split: Split) -> Maps:
    """Scenarios that differ only in their rules or money share one bank."""
    if table.drawing is not None:
        layouts = [_settle(read_drawing(table.drawing), entities)]
    elif table.generator in ("rivers", "open"):
        layouts = generate_layouts(terrains, split, rivers=table.generator == "rivers")
        layouts = [_resettle(layout, entities) for layout in layouts] if entities else layouts
    else:
        generator = {"lakes": generators.lakes, "walls": generators.walls}[table.generator]
        grounds = generators.generate(generator, terrains, split, table.size)
        layouts = [_settle(ground, entities) for ground in grounds]
    return stack_layouts([_fill_mines(layout, table.mine_amount) for layout in layouts])


def _settle(ground: Ground, entities: Start) -> Layout:
    """On these maps the terrain gives the bases away, so each player knows where to look."""
    sides = place(ground, entities or USUAL_START)
    expected = np.zeros((2, *ground.land.shape), bool)
    for player, side in enumerate(sides):
        x, y = ground.bases[player] or side[0][1:]
        expected[1 - player, y, x] = True
    return Layout(ground.land, sides, [(*mine, 0) for mine in ground.mines], expected=expected)


def _resettle(layout: Layout, entities: tuple[Entities, ...]) -> Layout:
    bases = tuple(side[0][1:] for side in layout.entities)
    ground = Ground(layout.land, bases, [mine[:2] for mine in layout.mines])
    return layout._replace(entities=place(ground, entities))


def _fill_mines(layout: Layout, amount: int) -> Layout:
    return layout._replace(mines=[(x, y, amount) for x, y, _ in layout.mines if amount])
