"""What the timing commands share."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import tyro

from jaxrts.cli import common

Out = Annotated[Path | None, tyro.conf.arg(help="A folder for bench.json and bench.png.")]
Profile = Annotated[Path | None, tyro.conf.arg(help="A folder for a JAX trace of each row.")]


def grid(**choices: tuple[Any, ...]) -> list[dict[str, Any]]:
    """Every combination of the options that were given."""
    given = {name: values for name, values in choices.items() if values}
    return [dict(zip(given, values, strict=True)) for values in itertools.product(*given.values())]


def show(
    rows: Iterable[dict[str, Any] | None], out: Path | None, json: bool, **extra: float
) -> None:
    """Takes rows as they are measured, and prints them all. `extra` goes into the JSON."""
    from jaxrts.train.experiments.bench.report import HEADER, Report

    report = Report(out)
    common.errors.print(f"Compiling and timing on {report.title()}", soft_wrap=True)
    for row in filter(None, rows):
        report.add(row)
        common.errors.print(
            f"{row['bench']}, batch {row['batch']:,}: {row['per_s']:,.1f} {row['unit']}/s"
        )
    if json:
        common.print_json(report.data() | extra)
    else:
        common.print_table(report.title(), HEADER, report.table())
