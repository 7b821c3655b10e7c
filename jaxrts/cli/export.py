from pathlib import Path
from typing import Literal

from jaxrts.cli import common


def run(
    folder: Path,
    /,
    out: Path,
    source: Literal["selfplay", "demonstrations"] = "selfplay",
    json: common.Json = False,
) -> None:
    """Write a run's recorded play as a dataset, which `train --demonstrations` can learn from.

    Args:
        folder: A run.
        out: A new .npz file.
        source: The newest replay buffer, or the scripted demonstrations.
    """
    common.start_jax()
    from jaxrts.train import Run, export_data

    periods = export_data(Run.open(folder), out, source)
    if json:
        common.print_json({"out": str(out), "periods": periods})
    else:
        print(f"{out}: {periods:,} planning periods")
