from pathlib import Path

from jaxrts.cli import benching, common
from jaxrts.search import PlannerConfig


def run(
    planner: PlannerConfig = PlannerConfig(simulations=32, tree=32, guesses=1, horizon=3000),
    scenario: str = "standard",
    domain: Path | None = None,
    repeats: int = 21,
    out: benching.Out = None,
    profile: benching.Profile = None,
    json: common.Json = False,
) -> None:
    """Time one planning call for one game.

    Args:
        scenario: A built-in name or a file.
        domain: An HTN domain file. By default, the built-in one.
        repeats: Calls behind the median.
    """
    common.start_jax()
    import jaxrts
    from jaxrts.train.experiments.bench import Timer, bench_latency

    timer = Timer(repeats, 0, profile)
    row = bench_latency(jaxrts.make(scenario), planner, timer=timer, domain=domain)
    benching.show([row], out, json, median_ms=row["median_ms"])
