"""Every benchmark in one run."""

import dataclasses
from collections.abc import Iterator

import jax

from jaxrts.game.scenario import make
from jaxrts.nets import NetworkConfig
from jaxrts.search import PlannerConfig
from jaxrts.train import workers
from jaxrts.train.experiments.bench.decomposition import bench_decompose
from jaxrts.train.experiments.bench.search import THROUGHPUT, bench_latency, bench_search
from jaxrts.train.experiments.bench.simulator import bench_sim, bench_smax
from jaxrts.train.experiments.bench.timing import Row, Timer
from jaxrts.train.experiments.bench.training import bench_train


def bench_all(timer: Timer = Timer(3)) -> Iterator[Row]:
    """The headline figures first, so that a run cut short has them; then one change at a time."""
    game, on_cpu = make(split="eval"), jax.default_backend() == "cpu"
    games = workers.chunk_size() * len(workers.devices())
    plans = 1024 if on_cpu else workers.chunk_size(THROUGHPUT.width) * len(workers.devices())
    yield bench_sim(game, games, timer)
    yield bench_search(game, plans, timer=timer)
    yield bench_latency(game)
    yield bench_decompose(game, plans, timer=timer)
    yield bench_search(game, plans // 8, PlannerConfig(), timer=timer)
    yield bench_search(game, plans // 8, timer=timer, shares=True)
    for batch in (games // 16, games * 16) if on_cpu else (games // 64, games // 8):
        yield bench_sim(game, batch, timer)
    for change in {"policy": "puct"}, {"simulations": 80}:
        yield bench_search(game, plans // 8, dataclasses.replace(THROUGHPUT, **change), timer=timer)
    wide = NetworkConfig(256, 3, 64, dtype="bfloat16")
    yield bench_search(game, plans // 8, network=wide, timer=timer)
    for slots in 16, 64:
        yield bench_sim(dataclasses.replace(game, slots=slots), games, timer)
    if peer := bench_smax(64 if on_cpu else 1024, timer):
        yield peer
    yield bench_train(game, timer=dataclasses.replace(timer, repeats=1, seconds=0))
