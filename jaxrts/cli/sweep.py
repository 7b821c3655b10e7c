from pathlib import Path
from typing import Literal

from jaxrts.cli import common


def run(
    file: Path,
    /,
    out: Path | None = None,
    executor: Literal["here", "local", "slurm"] = "here",
    json: common.Json = False,
) -> None:
    """Run a grid of training runs, matches or benchmarks. The same command resumes it.

    It exits with 1 if any member failed.

    Args:
        file: A TOML file with `seeds` and a `[grid]`.
        out: The sweep's folder. By default, runs/ and the file's name.
        executor: In this process, or as submitit's jobs on this machine or on Slurm.
    """
    common.start_jax()
    from jaxrts.train.experiments.report.contents import sweep_table
    from jaxrts.train.experiments.sweep import summarise, sweep

    out = out or Path("runs", file.stem)
    result = sweep(file, out, executor)
    if json:
        common.print_json(result)
    else:
        summary = summarise(out)
        title = "{}: {runs} runs, {failed} failed".format(out, **result)
        title += f"; 95% intervals over {summary['over']}"
        common.print_data(title, sweep_table(summary))
    if result["failed"]:
        raise SystemExit(1)
