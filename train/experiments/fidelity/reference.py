"""The file of cases measured on the original engine. Every section is optional.

Side a is player 0. Positions are [x, y] in cells. Keys that are not listed here are ignored.
"""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from jaxrts import files
from jaxrts.errors import InputError
from jaxrts.game.bots import ARMIES
from jaxrts.game.grid import SIZE
from jaxrts.game.rules import KINDS

POLICY = "nearest_50"
INCOME_TICK = 3000
MAX_SIDE = 127
MAX_TICKS = 20_000


def _kind(name: str) -> str:
    if name not in KINDS:
        raise ValueError(f"unknown unit {name!r}{files.suggest(name, KINDS)}")
    return name


def _army(name: str) -> str:
    if KINDS.index(name) not in ARMIES:
        raise ValueError(f"bots do not field an army of {name!r}")
    return name


Kind = Annotated[str, AfterValidator(_kind)]
Coordinate = Annotated[float, Field(ge=0, le=SIZE - 1)]
Point = tuple[Coordinate, Coordinate]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Ticks = Annotated[int, Field(ge=1, le=MAX_TICKS)]
Side = Annotated[list[Kind], Field(min_length=1, max_length=MAX_SIDE)]
Points = Annotated[list[Point], Field(min_length=1, max_length=MAX_SIDE - 1)]


class Case(BaseModel):
    id: str


class Duel(Case):
    a: Kind
    b: Kind
    a_pos: Point
    b_pos: Point
    full_sight: bool
    winner: Literal["a", "b", "both_dead", "stalemate"]
    hp_left: tuple[Count, Count]


class Placement(BaseModel):
    a: list[Point]
    b: list[Point]


class FightResult(BaseModel):
    a_win_rate: Share
    b_win_rate: Share
    mean_hp_share: tuple[Share, Share]


class Fight(Case):
    a: Side
    b: Side
    placements: list[Placement] = Field(min_length=1)
    results: dict[str, FightResult] | None = None

    @model_validator(mode="after")
    def _one_position_a_unit(self) -> Self:
        for index, placement in enumerate(self.placements):
            for side in "ab":
                units, points = len(getattr(self, side)), len(getattr(placement, side))
                if units != points:
                    raise ValueError(
                        f"placements.{index}.{side}: {points} positions for {units} units"
                    )
        return self


class Gather(Case):
    town_hall: Point
    mine: Point
    peasant_pos: Points
    gathered_by_tick: dict[int, Count]

    @model_validator(mode="after")
    def _has_the_tick(self) -> Self:
        if INCOME_TICK not in self.gathered_by_tick:
            raise ValueError(f"gathered_by_tick: no entry for tick {INCOME_TICK}")
        return self


class Timed(Case):
    type: Kind
    ticks: Ticks


class Build(Timed):
    peasant_pos: Point
    site: Point


class Train(Timed):
    producer: Kind
    producer_pos: Point


class Walk(Timed):
    start: Point
    goal: Point


class Raze(Timed):
    attacker_pos: Points
    town_hall: Point


class Economy(BaseModel):
    gather: list[Gather] = []
    build: list[Build] = []
    train: list[Train] = []
    walk: list[Walk] = []
    raze: list[Raze] = []


class Bot(BaseModel):
    bot: Literal["simple", "medium", "strong"]
    army: Annotated[Kind, AfterValidator(_army)] | None = None


class Pairing(Case):
    a: Bot
    b: Bot
    games: int = Field(ge=1)
    a_wins: Count
    b_wins: Count
    draws: Count
    mean_ticks: float = Field(gt=0, allow_inf_nan=False)


class Reference(BaseModel):
    damage: dict[Kind, Annotated[dict[Kind, Count], Field(min_length=1)]] = {}
    duels: list[Duel] = []
    fights: list[Fight] = []
    economy: Economy = Economy()
    games: list[Pairing] = []


def read_reference(path: str | Path) -> Reference:
    text = files.read_text(path)
    try:
        data = json.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested too deeply") from error
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected a JSON object, with a key such as 'fights'")
    reference = files.validate(Reference, data, path)
    if reference.model_dump() == Reference().model_dump():
        raise InputError(f"{path}: no cases under any of: {', '.join(Reference.model_fields)}")
    return reference
