"""From a domain file to its tables, or to its mistakes."""

import functools
import itertools
import logging
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from jaxrts import files
from jaxrts.errors import InputError
from jaxrts.htn import checks, schema
from jaxrts.htn.doubts import doubts
from jaxrts.htn.grounding import GroundTask, Vocabulary, ground
from jaxrts.htn.lines import Lines
from jaxrts.htn.mistakes import MAX_MISTAKES, Mistake, Mistakes, within
from jaxrts.htn.tables import Domain, compile_tables

log = logging.getLogger(__name__)


class Review(NamedTuple):
    """A domain that loads, with what its tables were made from."""

    domain: Domain
    tasks: list[GroundTask]
    facts: tuple[str, ...]  # the environment's, then the domain's own
    actions: tuple[str, ...]
    warnings: list[str]


def builtin_text() -> str:
    """The domain for MiniRTS."""
    return resources.files("jaxrts.htn").joinpath("minirts.toml").read_text("utf-8")


def load_domain(vocabulary: Vocabulary, path: str | Path | None = None) -> Domain:
    """Compiles a domain file, by default the built-in one. Warnings go to the log."""
    return _logged(review_domain(vocabulary, path))


def parse_domain(
    text: str, vocabulary: Vocabulary, source: str | Path = "domain", *, check: bool = True
) -> Domain:
    """Compiles the text of a domain file. Letter case means nothing in it.

    Without `check`, a generated domain may have methods that can never finish.
    """
    return _logged(_review(text, vocabulary, source, check))


def review_domain(vocabulary: Vocabulary, path: str | Path | None = None) -> Review:
    """As `load_domain`, but it returns the warnings."""
    if path is None:
        return _review(builtin_text(), vocabulary, "the built-in domain")
    return _review(files.read_text(path), vocabulary, path)


def _review(text: str, vocabulary: Vocabulary, source: str | Path, check: bool = True) -> Review:
    text = text.lower()
    data = files.parse_toml(text, source)
    try:
        with within():
            file = schema.read(data)
            tasks = ground(file, vocabulary)
            grounded = checks.Grounded(file, vocabulary, tasks)
            if check and (wrong := list(itertools.islice(checks.errors(grounded), MAX_MISTAKES))):
                raise Mistakes(wrong)
            domain = compile_tables(tasks, list(file.facts.values()), file.limits)
    except Mistakes as error:
        raise InputError("\n".join(_located(error.found, text, source))) from None
    warnings = _located(doubts(grounded), text, source) if check else []
    return Review(domain, tasks, grounded.facts, vocabulary.actions, warnings)


def _located(mistakes: Iterable[Mistake], text: str, source: str | Path) -> list[str]:
    """Each as FILE:LINE: PLACE: CAUSE, in the file's order."""
    first = list(itertools.islice(mistakes, MAX_MISTAKES))
    lines = Lines(text if first else "")
    numbered = sorted((lines.of(mistake.where) or 0, str(mistake)) for mistake in first)
    return [f"{source}{f':{line}' * bool(line)}: {cause}" for line, cause in numbered]


def _logged(review: Review) -> Domain:
    for warning in review.warnings:
        _warn_once(warning)
    return review.domain


@functools.lru_cache(maxsize=256)
def _warn_once(warning: str) -> None:
    log.warning("%s", warning)
