"""What the commands that read a domain without playing share."""

from pathlib import Path
from typing import TYPE_CHECKING

from jaxrts.cli import common
from jaxrts.errors import InputError

if TYPE_CHECKING:
    from jaxrts.htn import Review


def review(file: Path | None) -> "Review":
    """A domain for MiniRTS. Its warnings go to standard error."""
    from jaxrts.game.planning import MiniRTS
    from jaxrts.htn import Vocabulary, review_domain
    from jaxrts.search import PlannerConfig
    from jaxrts.search.planner import check_domain

    result = review_domain(Vocabulary.of(MiniRTS), file)
    try:
        check_domain(result.domain, PlannerConfig())
    except InputError as error:
        result.warnings.append(f"{file}: by default, {error}; set that option when you play")
    for warning in result.warnings:
        common.errors.print(f"warning: {warning}", soft_wrap=True, emoji=False)
    return result
