"""What stands round the map in a picture: the players, the plan in force, curves and a legend."""

import math

from jaxrts.game.rules import KINDS
from jaxrts.view import board, style
from jaxrts.view.canvas import Canvas
from jaxrts.view.recording import Moment, Node, Recording, Side
from jaxrts.view.style import COLOURS

WIDTH, LEGEND = 368, 28
LEFT, RIGHT = board.SIZE + 18, board.SIZE + WIDTH - 10
PLANS, CURVES = 66, 410  # where these begin
ROW, TREE_ROW = 24, 18
MAX_ROWS = 7
COLUMNS = {"value": RIGHT - 78, "visits": RIGHT - 40, "prior": RIGHT - 4}  # their right edges
MINUS = "\N{MINUS SIGN}"
MUTED, RULE, PLAN = COLOURS["muted"], COLOURS["rule"], COLOURS["plan"]


def draw_panel(canvas: Canvas, recording: Recording, tick: int, fog: Side | None) -> None:
    frame = recording.frames[recording.index(tick)]
    sides = [0, 1] if fog is None else [int(fog)]
    for side, name in enumerate(recording.names):
        y, colour = 16 + 24 * side, style.SIDES[side][0]
        canvas.circle((LEFT + 5, y), 5, colour)
        end = LEFT + 26 + canvas.text((LEFT + 16, y), name, 14, colour, bold=True, room=150)
        money = f"{frame.sight(side).money:,}" if side in sides else "?"
        canvas.text((end, y + 1), f"money {money}", 12, MUTED)
    canvas.text((RIGHT, 17), f"tick {tick:,}", 12, anchor="rm")
    if recording.outcome is not None and tick == recording.ticks:
        verdict = ("draw", "blue won", "red won")[recording.outcome]
        canvas.text((RIGHT, 41), verdict, 12, bold=True, anchor="rm")
    canvas.box((LEFT, PLANS - 6), (RIGHT - LEFT, 1), RULE)
    names = recording.curves(sides) or ["army"]
    boxes: list[tuple[float, float, float, float]]
    if moment := recording.moment(tick, fog):
        _plans(canvas, moment)
        canvas.box((LEFT, CURVES - 6), (RIGHT - LEFT, 1), RULE)
        each = (RIGHT - LEFT + 14) / len(names)
        boxes = [(LEFT + i * each, CURVES, each - 14, board.SIZE - CURVES) for i in range(3)]
    else:
        each = (board.SIZE - PLANS) / len(names)
        boxes = [(LEFT, PLANS + i * each, RIGHT - LEFT, each) for i in range(3)]
    for name, box in zip(names, boxes, strict=False):
        _curve(canvas, recording, name, sides, frame.tick, box)


def draw_legend(canvas: Canvas, recording: Recording) -> None:
    """Of the kinds that appear in the game."""
    sights = [sight for frame in recording.frames for sight in frame.sights if sight]
    kinds = {entity.kind for sight in sights for entity in (*sight.units, *sight.enemies)}
    names = [KINDS[kind] for kind in sorted(kinds)] + ["mine"]
    size = min(11, (RIGHT - 28 * len(names)) / (0.58 * len("".join(names))))
    canvas.box((0, board.SIZE), (board.SIZE + WIDTH, LEGEND), "white")
    x, y = 2.0, board.SIZE + LEGEND / 2 + 1
    for name in names:
        canvas.glyph((x + 9, y), name, style.NEUTRAL if name == "mine" else 0, 17, 0.5)
        x += 29 + canvas.text((x + 21, y), name.replace("_", " "), size, MUTED)


def _plans(canvas: Canvas, moment: Moment) -> None:
    y, middle = PLANS + 10, RIGHT - 141
    title = f"{('Blue', 'Red')[moment.side]}'s plan at tick {moment.tick:,}"
    canvas.text((LEFT, y), title, 12, bold=True)
    for heading, end in COLUMNS.items():
        canvas.text((end, y), heading, 11, MUTED, anchor="rm")
    for candidate in moment.candidates[:MAX_ROWS]:
        y, won = y + ROW, candidate.task == moment.chosen
        if won:
            canvas.box((LEFT, y - 11), (RIGHT - LEFT, 22), COLOURS["tint"])
            canvas.box((LEFT, y - 11), (3, 22), PLAN)
        words, length = f"“{candidate.instruction}”", 18 * min(1, abs(candidate.q))
        canvas.text((LEFT + 8, y), words, 12, bold=won, room=middle - LEFT - 30)
        canvas.box((middle - 18, y - 4), (36, 8), RULE)
        start = middle - length * (candidate.q < 0)
        canvas.box((start, y - 4), (length, 8), PLAN if won else MUTED)
        canvas.box((middle, y - 6), (1, 12), COLOURS["ink"])
        cells = f"{candidate.q:+.2f}", str(candidate.visits), f"{candidate.prior:.0%}"
        for cell, end in zip(cells, COLUMNS.values(), strict=True):
            canvas.text((end, y), cell.replace("-", MINUS), 12, anchor="rm")
    if moment.winner:
        _tree(canvas, moment.winner.tree, y + 32)


def _tree(canvas: Canvas, root: Node, top: float) -> None:
    parents: dict[int, float] = {}  # the height of the latest node at each depth
    for row, (depth, node) in enumerate(root.walk()):
        x, y = LEFT + 8 + 18.0 * depth, top + TREE_ROW * row
        if y > CURVES - 28:
            canvas.text((x, y), "…", 12, MUTED)
            break
        parents[depth] = y
        if depth:
            canvas.box((x - 12, parents[depth - 1] + 8), (1, y - parents[depth - 1] - 8), MUTED)
            canvas.box((x - 12, y), (9, 1), MUTED)
        if node.step:
            board.badge(canvas, (x + 7, y), node.step.number, 7)
            words = node.step.text.replace("->", "→")
            canvas.text((x + 19, y), words, 12, bold=True, room=RIGHT - x - 19)
        else:
            x += 7 + canvas.text((x, y), node.name, 12, room=RIGHT - x - 80)
            canvas.text((x, y), node.method or "", 12, MUTED, room=RIGHT - x)


def _curve(
    canvas: Canvas,
    recording: Recording,
    name: str,
    sides: list[int],
    until: int,
    box: tuple[float, float, float, float],
) -> None:
    left, top, width, height = box
    series = [[(f.tick, getattr(f.sight(side), name)) for f in recording.frames] for side in sides]
    most = max(value or 1 for points in series for _, value in points)
    low, high = (-1, 1) if name == "value" else (0, math.ceil(most / 500) * 500)

    def place(tick: int, value: float) -> tuple[float, float]:
        rise = (min(max(value, low), high) - low) / (high - low)
        return left + width * tick / max(1, recording.ticks), top + 34 + (height - 50) * (1 - rise)

    canvas.text((left, top + 8), style.CURVES[name], 11, bold=True)
    for value in low, (low + high) / 2, high:
        canvas.box(place(0, value), (width, 1), RULE)
    canvas.text((left, top + 27), f"{high:,}", 10, MUTED)
    canvas.text((left, top + height - 8), f"{low:,}".replace("-", MINUS), 10, MUTED)
    canvas.text(
        (left + width, top + height - 8), f"tick {recording.ticks:,}", 10, MUTED, anchor="rm"
    )
    for side, points in zip(sides, series, strict=True):
        shown = [
            place(tick, value) for tick, value in points if tick <= until and value is not None
        ]
        if shown:
            canvas.line(shown, style.SIDES[side][0], 1.5)
