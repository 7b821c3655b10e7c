"""A recording as a PNG picture or a GIF animation. Neither needs a display."""

import io
import math

from PIL import Image

from jaxrts.errors import InputError
from jaxrts.view import board, panel
from jaxrts.view.canvas import Canvas
from jaxrts.view.recording import Recording, Side

FRAME_TICKS, FRAME_MS, HOLD_MS = 25, 70, 2000
MAX_FRAMES = 300  # a longer animation runs faster
PALETTE_FRAMES, PALETTE_SIZE = 6, 127


def picture(recording: Recording, tick: int | None = None, fog: Side | None = None) -> bytes:
    """A PNG of 1760 x 1080 pixels: by default, of the middle of the game, with no fog."""
    tick = recording.frames[len(recording.frames) // 2].tick if tick is None else tick
    return encode(draw(recording, tick, fog, scale=2), "PNG")


def animation(
    recording: Recording,
    start: int | None = None,
    end: int | None = None,
    fog: Side | None = None,
) -> bytes:
    """A looping GIF of 880 x 540 pixels: by default, of the whole game, with no fog."""
    start = recording.frames[0].tick if start is None else start
    end = recording.ticks if end is None else end
    recording.index(start), recording.index(end)  # refuses ticks outside the game
    if end < start:
        raise InputError(f"an animation cannot end at tick {end}, before its start at {start}")
    step = FRAME_TICKS * max(1, math.ceil((end - start) / (FRAME_TICKS * MAX_FRAMES)))
    ticks = [*range(start, end, step), end]
    # One palette for all, so that a pixel which stays the same is not stored again.
    samples = [draw(recording, t, fog) for t in ticks[:: -math.ceil(len(ticks) / PALETTE_FRAMES)]]
    width, height = samples[0].size
    strip = Image.new("RGB", (width, height * len(samples)))
    for row, sample in enumerate(samples):
        strip.paste(sample, (0, row * height))
    palette = strip.quantize(PALETTE_SIZE, Image.Quantize.FASTOCTREE)
    first, *rest = (
        draw(recording, tick, fog).quantize(palette=palette, dither=Image.Dither.NONE)
        for tick in ticks
    )
    durations = [FRAME_MS] * len(rest) + [HOLD_MS]
    return encode(first, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def draw(recording: Recording, tick: int, fog: Side | None, scale: int = 1) -> Image.Image:
    canvas = Canvas((board.SIZE + panel.WIDTH, board.SIZE + panel.LEGEND), scale)
    board.Board(canvas, recording, fog).draw(tick)
    canvas.box((board.SIZE, 0), (panel.WIDTH, board.SIZE), "white")  # over what left the map
    panel.draw_panel(canvas, recording, tick, fog)
    panel.draw_legend(canvas, recording)
    return canvas.finish()


def encode(image: Image.Image, kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
