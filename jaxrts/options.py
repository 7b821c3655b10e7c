"""Changing frozen dataclasses of options by name, as files and command lines do."""

import dataclasses
from pathlib import Path
from typing import Any, TypeVar

from jaxrts import files
from jaxrts.errors import InputError

T = TypeVar("T")


def with_options(config: T, options: dict[str, Any], source: str | Path) -> T:
    """`config` with nested or dotted options changed."""
    data = dataclasses.asdict(config)  # type: ignore[call-overload]
    known = flatten(data)
    for name, value in flatten(options).items():
        name = name.lower().replace("-", "_")
        if name not in known:
            raise InputError(f"{source}: unknown option {name!r}{files.suggest(name, known)}")
        section, _, leaf = name.rpartition(".")
        (data[section] if section else data)[leaf] = value
    return files.validate(type(config), data, source)


def flatten(data: dict[str, Any]) -> dict[str, Any]:
    """Options by their dotted names. They are nested one level deep at most."""
    flat: dict[str, Any] = {}
    for name, value in data.items():
        flat |= (
            {f"{name}.{k}": v for k, v in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
    return flat
