"""The tables of a scenario file, with the range that the simulator allows for each number."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import pydantic
from pydantic import BeforeValidator, Field

from jaxrts.files import suggest
from jaxrts.game.grid import SIZE
from jaxrts.game.rules import KINDS, MIN_RELOAD

MAX_SLOTS = 128
MAX_STEP_TICKS = 50
# The hits on one entity in one step are summed in `motion.DAMAGE_BITS` bits. That holds every slot
# firing as often as the longest step allows, at this damage.
MAX_DAMAGE = 5000
MAX_TICKS = 1_000_000
MAX_MONEY = 10_000_000
SMALLEST_GENERATED = 12


def plain_name(name: Any) -> Any:
    """A name as the schema spells it: "Guard Tower" is guard_tower."""
    return "_".join(name.lower().replace("-", " ").split()) if isinstance(name, str) else name


def one_of(what: str, known: Sequence[str]) -> BeforeValidator:
    def check(given: Any) -> Any:
        name = plain_name(given)
        if name not in known:
            advice = suggest(str(name), known) or f"; choose from {', '.join(known)}"
            raise ValueError(f"unknown {what} {given!r}{advice}")
        return name

    return BeforeValidator(check)


def between(low: float, high: float) -> Any:
    """Strict, so that neither `true` nor `20.000` is taken for a whole number."""
    return Field(ge=low, le=high, strict=True)


Kind = Annotated[str, one_of("unit", KINDS)]
Ticks = Annotated[int, between(1, MAX_TICKS)]
Money = Annotated[int, between(0, MAX_MONEY)]
Damage = Annotated[int, between(0, MAX_DAMAGE)]
Coordinate = Annotated[int, between(0, SIZE - 1)]


class Table(pydantic.BaseModel, frozen=True, extra="forbid"):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_names(cls, data: Any) -> Any:
        for name in data if isinstance(data, dict) else ():
            one_of("name", list(cls.model_fields)).func(name)  # type: ignore[call-arg]
        return data


class MapTable(Table, frozen=True):
    """A drawing, or a generator and its size."""

    drawing: str | None = None
    generator: Annotated[str, one_of("generator", ("rivers", "open", "lakes", "walls"))] = "rivers"
    size: Annotated[int, between(SMALLEST_GENERATED, SIZE)] = SIZE
    mine_amount: Money = 1000  # 0 leaves the mines out

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.drawing is not None and (self.generator, self.size) != ("rivers", SIZE):
            raise ValueError("give a drawing, or a generator and its size, but not both")
        if self.generator in ("rivers", "open") and self.size != SIZE:
            raise ValueError(f"size: {self.generator!r} maps are {SIZE} wide; 'lakes' can be less")
        return self


class Entities(Table, frozen=True):
    """Starting entities of one kind. They take the free cells nearest `at`, or else the base."""

    kind: Kind
    player: Annotated[int, between(0, 1)] | None = None  # None: both
    count: Annotated[int, between(1, MAX_SLOTS)] = 1
    at: tuple[Coordinate, Coordinate] | None = None  # (x, y), on a drawn map

    @property
    def players(self) -> tuple[int, ...]:
        return (0, 1) if self.player is None else (self.player,)


class Statistics(Table, frozen=True):
    """Changes to one kind. What is left out stays as in the standard game."""

    cost: Annotated[int, between(1, 100_000)] | None = None
    hp: Annotated[int, between(1, 100_000)] | None = None
    speed: Annotated[float, between(0.005, 1)] | None = None
    range: Annotated[int, between(1, SIZE)] | None = None
    reload: Annotated[int, between(MIN_RELOAD, MAX_TICKS)] | None = None
    make_ticks: Ticks | None = None
    attack: Annotated[int, between(0, MAX_DAMAGE // 2)] | None = None  # a multiplier can double it
    defence: Damage | None = None
    # By target, in place of what attack and defence give.
    damage: dict[Kind, Damage] = Field(default_factory=dict)


class Mining(Table, frozen=True):
    """Changes to how peasants mine."""

    load: Annotated[int, between(1, 10_000)] | None = None
    dig_ticks: Ticks | None = None
    crowd_ticks: Annotated[int, between(0, MAX_TICKS)] | None = None
