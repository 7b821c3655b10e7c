"""Scenarios: a game described as plain data, from a built-in name or a TOML file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import pydantic
from pydantic import BeforeValidator

from jaxrts import files
from jaxrts.errors import InputError
from jaxrts.game.core import Game
from jaxrts.game.generate import Split
from jaxrts.game.rules import FULL_SIGHT, KINDS, VICTORIES, Rules
from jaxrts.game.scenarios import schema
from jaxrts.game.scenarios.banks import make_maps
from jaxrts.game.scenarios.drawing import read_drawing
from jaxrts.game.scenarios.placement import USUAL_START, check_ground, place
from jaxrts.game.scenarios.schema import between, one_of, plain_name
from jaxrts.game.scenarios.statistics import check_statistics, make_rules

FORMAT = 1
MAX_TERRAINS = 8192  # the path tables take up to 80 KB a map
MAX_DEPTH = 8  # of tables and lists, which is more than any scenario needs
DIAGONAL = 1.45  # of a cell, with room for rounding
FOLDER = Path(__file__).with_name("scenarios")
SCENARIOS = tuple(sorted(path.stem for path in FOLDER.glob("*.toml")))


def _sight(value: Any) -> Any:
    return FULL_SIGHT if plain_name(value) == "full" else value


def _for_both(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


class Scenario(schema.Table, frozen=True):
    """Everything that defines a game. The defaults are the standard game."""

    format: Annotated[int, pydantic.Field(strict=True)] = FORMAT
    description: str = ""
    hunt: pydantic.StrictBool = False  # played with the controls of `jaxrts.game.hunt`
    map: schema.MapTable = schema.MapTable()
    terrains: Annotated[int, between(1, MAX_TERRAINS)] = 1024  # generated maps in the bank
    split: Annotated[Split, one_of("split", ("train", "eval"))] = "train"
    entities: tuple[schema.Entities, ...] | None = None  # None: a hall and three peasants a side
    money: Annotated[tuple[schema.Money, schema.Money], BeforeValidator(_for_both)] = (500, 500)
    sight: Annotated[int, between(1, FULL_SIGHT), BeforeValidator(_sight)] | None = None
    slots: Annotated[int, between(8, schema.MAX_SLOTS)] = 32
    step_ticks: Annotated[int, between(1, schema.MAX_STEP_TICKS)] = 10
    decision_ticks: Annotated[int, between(1, 1000)] = 50
    time_limit: schema.Ticks | None = None
    victory: Annotated[str, one_of("victory rule", VICTORIES)] = "standard"
    stop_short: Annotated[float, between(0, 2)] | None = None
    mining: schema.Mining = schema.Mining()
    units: dict[schema.Kind, schema.Statistics] = pydantic.Field(default_factory=dict)

    def build(self) -> Game:
        try:
            with jax.ensure_compile_time_eval():  # the bank is cached, so it must hold no tracer
                maps = make_maps(self.map, self.entities, self.terrains, self.split)
        except ValueError as error:
            raise InputError(f"scenario: {error}") from error
        money = jnp.asarray(np.tile(np.array(self.money, np.int32), (len(maps.land), 1)))
        maps = maps._replace(money=money)
        return Game(self.rules(), maps, self.slots, self.step_ticks, self.decision_ticks)

    def rules(self) -> Rules:
        """The statistics alone. Stack several to give each game of a batch its own."""
        return make_rules(
            self.units,
            sight=self.sight,
            time_limit=self.time_limit,
            victory=VICTORIES.index(self.victory),
            stop_short=self.stop_short,
            **self.mining.model_dump(),
        )

    def to_data(self) -> dict[str, Any]:
        """Plain data for JSON or TOML, from which `load_scenario` makes an equal scenario."""
        return self.model_dump(mode="json", exclude_none=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _readable(cls, data: Any) -> Any:
        version = data.get("format") if isinstance(data, dict) else None
        if isinstance(version, int) and version != FORMAT:
            raise ValueError(f"format: this release reads format {FORMAT}, not {version}")
        return data

    @pydantic.model_validator(mode="after")
    def _playable(self) -> Self:
        if self.decision_ticks % self.step_ticks:
            raise ValueError(
                f"step_ticks: {self.step_ticks} does not divide "
                f"decision_ticks, which is {self.decision_ticks}"
            )
        check_statistics(self.units, self.step_ticks)
        entities = USUAL_START if self.entities is None else self.entities
        for player in 0, 1:
            self._check_side(player, [group for group in entities if player in group.players])
        if self.hunt:
            self._check_hunt(entities)
        if self.map.drawing is not None:
            ground = read_drawing(self.map.drawing)
            check_ground(ground, entities)
            place(ground, entities)
        else:
            for index in (index for index, group in enumerate(entities) if group.at):
                raise ValueError(f"entities.{index}.at: only a drawn map has fixed places")
        return self

    def _check_side(self, player: int, side: list[schema.Entities]) -> None:
        count = sum(group.count for group in side)
        if count == 0:
            raise ValueError(f"entities: player {player} has none")
        if count > self.slots:
            raise ValueError(f"entities: player {player} has {count}, but slots is {self.slots}")
        if self.victory == "standard" and all(group.kind != "town_hall" for group in side):
            raise ValueError(
                f"entities: player {player} has no town_hall, and so has lost already; "
                'add one, or set victory = "annihilation"'
            )

    def _check_hunt(self, entities: tuple[schema.Entities, ...]) -> None:
        if sum(group.count * len(group.players) for group in entities) != 2:
            raise ValueError("entities: a hunt has one entity a side")
        if self.step_ticks != self.decision_ticks:
            raise ValueError("step_ticks: in a hunt it must equal decision_ticks")
        hunter = next(group.kind for group in entities if 0 in group.players)
        if self.rules().speed[KINDS.index(hunter)] * self.decision_ticks < DIAGONAL:
            raise ValueError(
                f"units.{hunter}.speed: a hunter must cross {DIAGONAL} cells in one decision"
            )
        if self.stop_short != 0:
            raise ValueError("stop_short: in a hunt it must be 0, so that moves end on a cell")


Source = str | os.PathLike[str] | Mapping[str, Any] | Scenario


def make(name_or_file: Source = "standard", **overrides: Any) -> Game:
    """The game of a scenario. See `load_scenario`."""
    return load_scenario(name_or_file, **overrides).build()


def load_scenario(name_or_file: Source = "standard", **overrides: Any) -> Scenario:
    """One of SCENARIOS, a TOML file, a `Scenario` or its data, checked.

    Overrides are the file's own keys. Tables merge, as in `units={"archer": {"hp": 50}}`.
    """
    if isinstance(name_or_file, Scenario):
        name_or_file = name_or_file.to_data()
    if isinstance(name_or_file, Mapping):
        source, data = "scenario", name_or_file
    else:
        source = os.fspath(name_or_file)
        data = files.parse_toml(files.read_text(_find(source)), source)
        if not data:
            raise InputError(f"{source}: the file is empty")
    return files.validate(Scenario, _merge(_tidy(data, source), _tidy(overrides, source)), source)


def _find(name: str) -> Path:
    if plain_name(name) in SCENARIOS:
        return FOLDER / f"{plain_name(name)}.toml"
    path = Path(name)
    if path.name == name and not path.suffix and not os.path.exists(path):
        advice = files.suggest(name, SCENARIOS) or f"; give a file or one of {', '.join(SCENARIOS)}"
        raise InputError(f"unknown scenario {name!r}{advice}")
    return path


def _tidy(data: Any, source: str, depth: int = 0) -> Any:
    """`data` with its keys spelt as the schema spells them, and NumPy's numbers as Python's."""
    if depth > MAX_DEPTH:
        raise InputError(f"{source}: nested too deeply")
    if isinstance(data, np.generic | np.ndarray | jax.Array):
        return data.tolist()
    if isinstance(data, list | tuple):
        return [_tidy(item, source, depth + 1) for item in data]
    if not isinstance(data, Mapping):
        return data
    tidy = {}
    for key, value in data.items():
        if plain_name(key) in tidy:
            raise InputError(f"{source}: {plain_name(key)} is given twice")
        tidy[plain_name(key)] = _tidy(value, source, depth + 1)
    return tidy


def _merge(data: Any, changes: Any) -> Any:
    if not (isinstance(data, dict) and isinstance(changes, dict)):
        return changes
    if changes.keys() & {"drawing", "generator"}:  # another kind of map keeps nothing of the old
        data = {key: data[key] for key in data.keys() - {"drawing", "generator", "size"}}
    return data | {key: _merge(data.get(key), value) for key, value in changes.items()}
