"""One self-contained HTML page, with CSV files beside it, for a folder of results."""

from pathlib import Path

from jaxrts.errors import InputError
from jaxrts.train.experiments import tournament
from jaxrts.train.experiments.report import contents, paper
from jaxrts.train.experiments.report.page import write_page
from jaxrts.train.experiments.sweep import running

__all__ = ["report"]


def report(folder: str | Path) -> Path:
    """Writes report.html and its CSV files into `folder`, and returns the page's path."""
    folder = Path(folder).resolve()
    kinds = {
        "run.json": contents.of_run,
        running.MARKER: contents.of_sweep,
        tournament.MARKER: contents.of_tournament,
        paper.MARKER: paper.of_paper,
    }
    for marker, describe in kinds.items():
        if (folder / marker).is_file():
            return write_page(folder, describe(folder))
    raise InputError(f"{folder} holds no results: it has none of {', '.join(kinds)}")
