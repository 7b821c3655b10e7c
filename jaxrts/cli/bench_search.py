import dataclasses
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from jaxrts.cli import benching, common


def run(
    batch: tuple[int, ...] = (1024,),
    simulations: tuple[int, ...] = (),
    policy: tuple[Literal["gumbel", "puct"], ...] = (),
    slots: tuple[int, ...] = (),
    width: tuple[int, ...] = (),
    dtype: tuple[Literal["float32", "bfloat16"], ...] = (),
    scenario: str = "standard",
    domain: Path | None = None,
    shares: bool = False,
    repeats: int = 5,
    out: benching.Out = None,
    profile: benching.Profile = None,
    json: common.Json = False,
) -> None:
    """Time evaluations of 500 ticks in every combination of the options, then the default planner.

    Args:
        batch: Games planned side by side, each with 5 tasks.
        simulations: For each task. By default, 8.
        policy: mctx's rule. By default, gumbel.
        slots: Entities a side. By default, the scenario's.
        width: Of the networks. By default, 64.
        dtype: Of the networks. By default, float32.
        scenario: A built-in name or a file.
        domain: An HTN domain file. By default, the built-in one.
        shares: Also time the simulator, networks, decomposition and tree apart.
        repeats: Timings behind each median.
    """
    common.start_jax()
    import jaxrts
    from jaxrts.nets import NetworkConfig
    from jaxrts.search import PlannerConfig
    from jaxrts.train.experiments.bench import THROUGHPUT, Timer, bench_search

    measure = functools.partial(bench_search, timer=Timer(repeats, profile=profile), domain=domain)
    games = [jaxrts.make(scenario, **options) for options in benching.grid(slots=slots)]
    searches = benching.grid(simulations=simulations, policy=policy)
    networks = benching.grid(width=width, dtype=dtype)

    def rows() -> Iterator[dict[str, Any]]:
        for game, network, search, size in itertools.product(games, networks, searches, batch):
            config = dataclasses.replace(THROUGHPUT, **search)
            yield measure(game, size, config, NetworkConfig(**network), shares=shares)
        yield measure(games[0], -(-min(batch, default=1) // 16), PlannerConfig())

    benching.show(rows(), out, json)
