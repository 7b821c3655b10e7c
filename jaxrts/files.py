"""Reading what users write: TOML, checked against a typed schema."""

import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from jaxrts.errors import InputError

T = TypeVar("T")
MAX_BYTES = 4 << 20


def read_text(path: str | Path) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not UTF-8 text"
        raise InputError(f"{path}: {cause}") from error
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB")
    return text


def parse_toml(text: str, source: str | Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{source}: not valid TOML: {error}") from error
    except RecursionError as error:
        raise InputError(f"{source}: nested too deeply") from error


def validate(schema: type[T], data: Any, source: str | Path) -> T:
    """`data` as a `schema`, or an error that names each place and cause."""
    try:
        return pydantic.TypeAdapter(schema).validate_python(data)
    except pydantic.ValidationError as error:
        unknown = {"extra_forbidden", "unexpected_keyword_argument"}
        problems = [
            (".".join(map(str, e["loc"])), "unknown name" if e["type"] in unknown else e["msg"])
            for e in error.errors()[:5]
        ]
        lines = (": ".join(filter(None, (str(source), *problem))) for problem in problems)
        raise InputError("\n".join(lines).replace("Value error, ", "")) from error


def suggest(name: str, known: Iterable[str]) -> str:
    """A clause to end an error about an unknown name with."""
    close = difflib.get_close_matches(name, list(known), 1)
    return f"; did you mean {close[0]!r}?" if close else ""
