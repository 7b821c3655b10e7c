"""From a domain file to its tables."""

from importlib import resources
from pathlib import Path

from jaxrts import files
from jaxrts.htn.grounding import Vocabulary, ground, place
from jaxrts.htn.schema import DomainFile
from jaxrts.htn.tables import Domain, compile_tables


def builtin_text() -> str:
    """The domain for MiniRTS."""
    return resources.files("jaxrts.htn").joinpath("minirts.toml").read_text("utf-8")


def load_domain(vocabulary: Vocabulary, path: str | Path | None = None) -> Domain:
    """Compiles a domain file, by default the built-in one."""
    if path is None:
        return parse_domain(builtin_text(), vocabulary, "the built-in domain")
    return parse_domain(files.read_text(path), vocabulary, path)


def parse_domain(text: str, vocabulary: Vocabulary, source: str | Path = "domain") -> Domain:
    """Compiles the text of a domain file. Letter case means nothing in it."""
    data = files.parse_toml(text.lower(), source)
    file = files.validate(DomainFile, data, source)
    with place(str(source)):
        return compile_tables(ground(file, vocabulary), list(file.facts.values()), file.limits)
