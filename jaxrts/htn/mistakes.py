"""What is wrong in a domain file, and where."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from jaxrts.errors import InputError
from jaxrts.files import suggest

MAX_MISTAKES = 10  # reported at once
MAX_CHOICES = 12  # listed in a suggestion
Where = tuple[str | int, ...]  # keys and list positions, from the top of the file


class Mistake(NamedTuple):
    where: Where
    cause: str  # ends with a suggestion

    def __str__(self) -> str:
        keys = ".".join(key for key in self.where if isinstance(key, str))
        return f"{keys}: {self.cause}" if keys else self.cause


class Mistakes(InputError):
    def __init__(self, found: Sequence[Mistake]) -> None:
        super().__init__(found)
        self.found = found

    def __str__(self) -> str:
        return "\n".join(map(str, self.found))


@contextlib.contextmanager
def within(*keys: str | int) -> Iterator[None]:
    """Puts keys in front of the place of the errors raised inside."""
    try:
        yield
    except InputError as error:
        found = error.found if isinstance(error, Mistakes) else [Mistake((), str(error))]
        raise Mistakes([Mistake((*keys, *where), cause) for where, cause in found]) from None


def choices(name: str, known: Collection[str]) -> str:
    """A clause that suggests the nearest known name, or else lists some."""
    if not known:
        return "; there are none"
    listed = ", ".join(list(known)[:MAX_CHOICES]) + ", ..." * (len(known) > MAX_CHOICES)
    return suggest(name, known) or f"; choose from {listed}"


def unknown(what: str, name: str, known: Collection[str]) -> InputError:
    """Why `name`, such as "own(archer)", is not known: its head, or its arguments."""
    head, given = split_name(name)
    parts = {other: split_name(other) for other in known}
    family = {other: arguments for other, (h, arguments) in parts.items() if h == head}
    if not family:
        heads = dict.fromkeys(h for h, _ in parts.values())
        return InputError(f"unknown {what} {head!r}{choices(head, heads)}")
    alike = [arguments for arguments in family.values() if len(arguments) == len(given)]
    if not alike:
        example, wanted = next(iter(family.items()))
        count = f"{len(wanted)} argument{'s' * (len(wanted) != 1)}"
        return InputError(f"{head} takes {count}, not {len(given)}; write it like {example!r}")
    for position, value in enumerate(given):
        values = dict.fromkeys(arguments[position] for arguments in alike)
        if value not in values:
            return InputError(f"{head} does not take {value!r}{choices(value, values)}")
    return InputError(f"unknown {what} {name!r}{choices(name, family)}")


def split_name(name: str) -> tuple[str, list[str]]:
    head, _, arguments = name.removesuffix(")").partition("(")
    return head, arguments.split(", ") if arguments else []
