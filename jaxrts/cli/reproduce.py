import dataclasses
from pathlib import Path
from typing import Literal

from jaxrts.cli import common, domain_reading


def run(
    preset: Literal["tiny", "paper"] = "paper",
    out: Path | None = None,
    seeds: tuple[int, ...] | None = None,
    domain: Path | None = None,
    json: common.Json = False,
) -> None:
    """Run the paper's four experiments on scripted demonstrations. The same command resumes them.

    Args:
        preset: The paper's sizes, or a miniature.
        out: The folder for the networks, the games and the report. By default, runs/PRESET.
        seeds: By default 0 1 2, or 0 for the miniature. A later call can add more.
        domain: An HTN domain file. By default, the built-in one.
    """
    common.start_jax()
    from jaxrts.train.experiments.paper import PROTOCOLS, projection, reproduce
    from jaxrts.train.experiments.report import report

    protocol = PROTOCOLS[preset]
    if domain:
        domain_reading.review(domain)  # before the folder is tied to its text
        train = dataclasses.replace(protocol.train, domain=str(domain))
        protocol = dataclasses.replace(protocol, train=train)
    seeds = ((0,) if preset == "tiny" else (0, 1, 2)) if seeds is None else seeds
    stages = projection(protocol)
    common.errors.print("Projected minutes for each seed, at the speed of an AMD EPYC core:")
    for stage, seconds in (stages | {"in all": sum(stages.values())}).items():
        common.errors.print(f"  {stage:26}{seconds / 60:5.1f}")
    path = report(reproduce(protocol, out or Path("runs", preset), seeds).parent)
    if json:
        common.print_json({"report": str(path)})
    else:
        print(path)
