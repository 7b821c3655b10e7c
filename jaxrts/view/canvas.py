"""Smooth drawing with Pillow, which has none: everything is drawn larger, and then reduced."""

import functools
from collections.abc import Iterable
from pathlib import Path

import matplotlib
from PIL import Image, ImageColor, ImageDraw, ImageFont

from jaxrts.game.rules import KINDS, TOWER
from jaxrts.view import style
from jaxrts.view.style import COLOURS

FINER = 2
XY = tuple[float, float]


class Canvas:
    """Lengths are in points, of `scale` pixels each."""

    def __init__(self, size: tuple[int, int], scale: int) -> None:
        self._zoom = scale * FINER
        self._image = Image.new("RGB", (size[0] * self._zoom, size[1] * self._zoom), "white")
        self._draw = ImageDraw.Draw(self._image, "RGBA")

    def finish(self) -> Image.Image:
        return self._image.reduce(FINER)

    def box(self, corner: XY, size: XY, colour: str) -> None:
        (left, top), (width, height) = self._snapped(corner), self._snapped(size)
        self._image.paste(colour, (left, top, left + width, top + height))

    def cells(self, image: Image.Image, corner: XY, size: XY) -> None:
        """Enlarges an image, with sharp edges."""
        larger = image.resize(self._snapped(size), Image.Resampling.NEAREST)
        self._image.paste(larger, self._snapped(corner))

    def line(self, points: Iterable[XY], colour: str, width: float, opacity: float = 1) -> None:
        pixels = max(1, round(width * self._zoom))
        self._draw.line(self._zoomed(points), _rgba(colour, opacity), pixels, "curve")

    def polygon(self, points: Iterable[XY], colour: str, opacity: float = 1) -> None:
        self._draw.polygon(self._zoomed(points), _rgba(colour, opacity))

    def circle(self, centre: XY, radius: float, colour: str, pen: float | None = None) -> None:
        """Filled, unless the width of a `pen` is given."""
        (x, y), reach = centre, radius + (pen or 0) / 2
        corners = self._zoomed([(x - reach, y - reach), (x + reach, y + reach)])
        self._draw.ellipse(corners, None if pen else colour, colour, round((pen or 0) * self._zoom))

    def text(
        self,
        at: XY,
        words: str,
        size: float = 12,
        colour: str = COLOURS["ink"],
        *,
        bold: bool = False,
        anchor: str = "lm",
        room: float = 1000,
    ) -> float:
        """One line, cut short if it has no `room`. Returns its width."""
        font, words = _font(round(size * self._zoom), bold), " ".join(words[:200].split())
        while len(words) > 1 and font.getlength(words) > room * self._zoom:
            words = words[:-2] + "…"
        self._draw.text(self._snapped(at), words, colour, font, anchor)
        return font.getlength(words) / self._zoom

    def glyph(
        self, centre: XY, name: str, side: int, size: float, outline: float, opacity: float = 1
    ) -> None:
        half = max(1, round(0.6 * size * self._zoom / FINER)) * FINER
        sprite = _sprite(name, side, half, round(outline / size, 3), opacity)
        x, y = self._snapped(centre)
        self._image.paste(sprite, (x - half, y - half), sprite)

    def _zoomed(self, points: Iterable[XY]) -> list[XY]:
        return [(x * self._zoom, y * self._zoom) for x, y in points]

    def _snapped(self, point: XY) -> tuple[int, int]:
        """To whole pixels of the finished picture, so that what moves keeps its look."""
        x, y = (round(length * self._zoom / FINER) * FINER for length in point)
        return x, y


@functools.lru_cache(256)
def _sprite(name: str, side: int, half: int, outline: float, opacity: float) -> Image.Image:
    """A shape in a box from -12 to 12, which leaves room for its outline."""
    shape, unit = style.SHAPES[name], 8
    image = Image.new("RGBA", (24 * unit, 24 * unit), (255, 255, 255, 0))
    draw, white = ImageDraw.Draw(image), _rgba("white", opacity)
    body, *marks = (
        [((x + 12) * unit, (y + 12) * unit) for x, y in polygon]
        for polygon in (shape.body, *shape.marks)
    )
    draw.line(body + body[:2], white, round(40 * outline * unit), "curve")
    draw.polygon(body, _rgba(style.SIDES[side][name in KINDS[TOWER:]], opacity))
    for mark in marks:
        draw.polygon(mark, white)
    return image.resize((2 * half, 2 * half), Image.Resampling.BOX)


@functools.cache
def _font(pixels: int, bold: bool) -> ImageFont.FreeTypeFont:
    """Matplotlib ships it, so a picture is the same on every machine."""
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), pixels)


def _rgba(colour: str, opacity: float) -> tuple[int, ...]:
    return *ImageColor.getrgb(colour)[:3], round(255 * opacity)
