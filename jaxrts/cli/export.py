from pathlib import Path
from typing import Literal

from jaxrts.cli import common


def run(
    folder: Path,
    /,
    out: Path,
    source: Literal["selfplay", "demonstrations", "networks"] = "selfplay",
    json: common.Json = False,
) -> None:
    """Write a run's play as a dataset for `train --demonstrations`, or its networks as an agent.

    Args:
        folder: A run.
        out: A new .npz file.
        source: The newest replay buffer, the scripted demonstrations, or the last networks.
    """
    common.start_jax()
    from jaxrts.train import Run, export_data, export_networks

    if source == "networks":
        export_networks(Run.open(folder), out)
        counts = {"bytes": out.stat().st_size}
    else:
        counts = {"periods": export_data(Run.open(folder), out, source)}
    if json:
        common.print_json({"out": str(out), **counts})
    else:
        print(f"{out}:", *(f"{count:,} {unit}" for unit, count in counts.items()))
