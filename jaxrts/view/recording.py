"""A recorded game as plain data. docs/viewer.md describes its JSON form.

Side 0 is agent A and side 1 is agent B, whichever seats they had. Coordinates are in cells, with
cell centres at whole numbers. Kinds and orders index the game's KINDS and ORDERS.
"""

import bisect
import itertools
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, Self

import pydantic
from pydantic import Field

from jaxrts.errors import InputError
from jaxrts.game.grid import SIZE
from jaxrts.game.rules import KINDS
from jaxrts.game.state import ORDERS
from jaxrts.view.style import CURVES

FORMAT = 1
Side = Literal[0, 1]
Count = Annotated[int, Field(ge=0, lt=2**32)]
Kind = Annotated[int, Field(ge=0, lt=len(KINDS))]
Length = Annotated[float, Field(ge=-SIZE, le=2 * SIZE)]
Point = tuple[Length, Length]
Extent = Annotated[int, Field(ge=1, le=SIZE)]
Rows = Annotated[list[Count], Field(min_length=SIZE, max_length=SIZE)]  # bit x of word y


class Data(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


class Entity(NamedTuple):
    number: Count  # it follows the entity from frame to frame
    kind: Kind
    x: Length
    y: Length
    dx: Length  # how far aside to draw it, since nothing collides
    dy: Length
    hp: Count
    in_sight: bool  # False for a building that is only remembered
    order: Annotated[int, Field(ge=0, lt=len(ORDERS))]  # idle, if it is an enemy
    aim: Point | None  # where the order points
    making: Kind | None


class Mine(NamedTuple):
    x: Length
    y: Length
    amount: Count


class Sight(Data, frozen=True):
    """What one side knows at one decision, and nothing else."""

    units: list[Entity]
    enemies: list[Entity]
    mines: list[Mine]
    visible: Rows
    explored: Rows
    money: Count
    army: Count  # the price of its soldiers and towers
    economy: Count  # its money, and the price of all else that it has or is making
    commands: str  # the standing commands, in words
    value: float | None = None  # the agent's own prediction of its result
    instruction: str | None = None  # what its coach last said


class Frame(Data, frozen=True):
    """One decision. A live game leaves out side 1's sight and the true mines."""

    tick: Count
    sights: tuple[Sight, Sight | None]
    mines: list[Mine] = Field(default_factory=list)

    def sight(self, side: int) -> Sight:
        if (sight := self.sights[side]) is None:
            raise InputError("this recording holds only what side 0 saw")
        return sight


class Step(Data, frozen=True):
    """One command of a course of action."""

    number: Count  # from 1
    text: str
    at: Point | None = None  # where it points
    badge: Point | None = None  # where to draw its number
    arrow: Annotated[list[Point], Field(min_length=3)] | None = None  # from those who are to go


class Node(Data, frozen=True):
    """A compound task with its method and subtasks, or a primitive one with its step."""

    name: str
    method: str | None = None
    step: Step | None = None
    children: list["Node"] = Field(default_factory=list)

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Node"]]:
        """Every node with its depth, in the order in which they are carried out."""
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


class Candidate(Data, frozen=True):
    task: str
    instruction: str
    q: float
    visits: Count
    prior: float  # the coach's probability
    asked: bool  # for by the user
    tree: Node

    @property
    def steps(self) -> list[Step]:
        return [node.step for _, node in self.tree.walk() if node.step]


class Moment(Data, frozen=True):
    """One planning call. Candidates are named by their tasks, and come best first."""

    side: Side
    tick: Count
    candidates: list[Candidate]
    preferred: str | None  # by the planner; None if there was no candidate
    chosen: str | None  # and carried out; None while a live game waits

    @property
    def winner(self) -> Candidate | None:
        return next((c for c in self.candidates if c.task == self.chosen), None)


class Recording(Data, frozen=True):
    format: int = FORMAT
    names: tuple[str, str]
    caption: str = ""
    size: tuple[Extent, Extent]  # width and height
    scale: Annotated[float, Field(ge=0.1, le=1)]  # of the entities, when drawn
    land: Rows
    hp: Annotated[list[Count], Field(min_length=len(KINDS), max_length=len(KINDS))]  # 0: unknown
    frames: Annotated[list[Frame], Field(min_length=1)]
    moments: list[Moment] = Field(default_factory=list)
    outcome: Literal[-1, 0, 1] | None = None  # for side 0; None while the game is on

    @pydantic.model_validator(mode="after")
    def _in_order(self) -> Self:
        if any(a.tick >= b.tick for a, b in itertools.pairwise(self.frames)):
            raise ValueError("frames: their ticks must rise")
        return self

    @property
    def ticks(self) -> int:
        return self.frames[-1].tick

    @property
    def verdict(self) -> str:
        if self.outcome:
            return f"{self.names[self.outcome < 0]} won"
        return "still on" if self.outcome is None else "a draw"

    def curves(self, sides: list[int]) -> list[str]:
        """Those of a sight's numbers that are not empty for these sides."""
        sights = [frame.sight(side) for frame in self.frames for side in sides]
        return [name for name in CURVES if any(getattr(sight, name) for sight in sights)]

    def index(self, tick: int) -> int:
        """Of the last frame at or before `tick`."""
        if not self.frames[0].tick <= tick <= self.ticks:
            raise InputError(
                f"tick {tick} is outside the game, from {self.frames[0].tick} to {self.ticks}"
            )
        return bisect.bisect(self.frames, tick, key=lambda frame: frame.tick) - 1

    def moment(self, tick: int, fog: Side | None) -> Moment | None:
        """The plan in force: that of the side whose fog it is, or else of the first that plans."""
        side = min((moment.side for moment in self.moments), default=0) if fog is None else fog
        made = [m for m in self.moments if m.side == side and m.tick <= tick]
        return made[-1] if made else None
