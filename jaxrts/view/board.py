"""The map in a picture: ground, fog, entities with their orders, and the steps of a plan."""

import numpy as np
from PIL import Image, ImageColor

from jaxrts.game.rules import KINDS, TOWER
from jaxrts.game.state import ORDERS
from jaxrts.view import style
from jaxrts.view.canvas import XY, Canvas
from jaxrts.view.recording import Entity, Frame, Recording, Side, Step
from jaxrts.view.style import COLOURS

SIZE = 512  # points


class Board:
    """The square at the canvas's top left."""

    def __init__(self, canvas: Canvas, recording: Recording, fog: Side | None) -> None:
        self._canvas, self._recording, self._fog = canvas, recording, fog
        self._cell = SIZE // max(recording.size)

    def draw(self, tick: int) -> None:
        frames, index = self._recording.frames, self._recording.index(tick)
        frame, following = frames[index], frames[min(index + 1, len(frames) - 1)]
        share = (tick - frame.tick) / max(1, following.tick - frame.tick)
        moment = self._recording.moment(tick, self._fog)
        steps = moment.winner.steps if moment and moment.winner else []
        self._ground(frame)
        for step in steps:
            if step.arrow:
                self._canvas.polygon(map(self._at, step.arrow), COLOURS["plan"], style.ARROW)
        entities = [
            (side, entity, _between(entity, self._shown(following, side), share))
            for side in (0, 1)
            for entity in self._shown(frame, side)
        ]
        entities.sort(key=lambda row: (row[1].kind < TOWER, row[2][1]))
        for row in entities:
            self._order(*row)
        for x, y, _ in (frame if self._fog is None else frame.sight(self._fog)).mines:
            self._glyph((x, y), "mine", style.NEUTRAL)
        for row in entities:
            self._token(*row)
        for _, entity, at in entities:
            self._health(entity, at)
        for step in steps:
            self._mark(step)

    def _mark(self, step: Step) -> None:
        if step.at and step.badge:
            canvas, cell, colour = self._canvas, self._cell, COLOURS["plan"]
            canvas.circle(self._at(step.at), style.RING * cell, colour, style.PEN * cell)
            badge(canvas, self._at(step.badge), step.number, style.BADGE * cell)

    def _shown(self, frame: Frame, side: int) -> list[Entity]:
        if self._fog is None or self._fog == side:
            return frame.sight(side).units
        return frame.sight(self._fog).enemies

    def _ground(self, frame: Frame) -> None:
        width, height = self._recording.size
        land, water, fog = (ImageColor.getrgb(COLOURS[name]) for name in ("land", "water", "fog"))

        def plane(rows: list[int]) -> np.ndarray:
            return (np.array(rows)[:height, None, None] >> np.arange(width)[None, :, None]) & 1 == 1

        ground = np.where(plane(self._recording.land), land, water)
        if self._fog is not None:
            for rows in frame.sight(self._fog).visible, frame.sight(self._fog).explored:
                ground = np.where(plane(rows), ground, ground + style.FOG * (fog - ground))
        image = Image.fromarray(ground.round().astype(np.uint8))
        self._canvas.cells(image, self._at((-0.5, -0.5)), (width * self._cell, height * self._cell))

    def _order(self, side: int, entity: Entity, at: XY) -> None:
        if entity.aim and ORDERS[entity.order] in style.LINES:
            opacity, width = style.LINES[ORDERS[entity.order]]
            ends = map(self._at, (at, entity.aim))
            self._canvas.line(
                ends, style.SIDES[side][0], width * self._cell * self._recording.scale, opacity
            )
            if entity.making is not None:
                self._glyph(entity.aim, KINDS[entity.making], side, style.FAINT)

    def _token(self, side: int, entity: Entity, at: XY) -> None:
        (x, y), name = at, KINDS[entity.kind]
        size = self._recording.scale * style.SHAPES[name].size
        self._glyph(at, name, side, 1 if entity.in_sight else style.FAINT)
        if entity.making is not None and not entity.aim:
            self._glyph((x + size / 2, y + size / 3), KINDS[entity.making], side, size=style.INSET)

    def _health(self, entity: Entity, at: XY) -> None:
        (x, y), name, most = at, KINDS[entity.kind], self._recording.hp[entity.kind]
        size, bar = (self._recording.scale * n for n in (style.SHAPES[name].size, style.BAR))
        if most and (entity.hp < most or entity.kind in style.BARRED):
            corner = self._at((x - 0.4 * size, y - size / 2 - 1.6 * bar))
            for colour, share in ("hurt", 1.0), ("health", min(1, entity.hp / most)):
                extent = 0.8 * size * share * self._cell, bar * self._cell
                self._canvas.box(corner, extent, COLOURS[colour])

    def _glyph(self, at: XY, name: str, side: int, opacity: float = 1, size: float = 0) -> None:
        unit = self._cell * self._recording.scale
        size, outline = (size or style.SHAPES[name].size) * unit, style.OUTLINE * unit
        self._canvas.glyph(self._at(at), name, side, size, outline, opacity)

    def _at(self, point: XY) -> XY:
        left, top = ((SIZE - cells * self._cell) // 2 for cells in self._recording.size)
        return left + (point[0] + 0.5) * self._cell, top + (point[1] + 0.5) * self._cell


def badge(canvas: Canvas, centre: XY, number: int, radius: float) -> None:
    canvas.circle(centre, 1.12 * radius, "white")
    canvas.circle(centre, radius, COLOURS["plan"])
    canvas.text(centre, str(number), 1.3 * radius, "white", bold=True, anchor="mm")


def _between(entity: Entity, later: list[Entity], share: float) -> XY:
    """Nothing heals, so more hit points under the same number mean a newcomer."""
    same = (
        e for e in later if (e.number, e.kind) == (entity.number, entity.kind) and e.hp <= entity.hp
    )
    start, end = (np.array([e.x + e.dx, e.y + e.dy]) for e in (entity, next(same, entity)))
    x, y = (start + (end - start) * share).tolist()
    return x, y
