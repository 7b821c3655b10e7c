import dataclasses
from typing import Literal

from jaxrts.cli import benching, common


def run(
    batch: tuple[int, ...] = (),
    preset: Literal["tiny", "quick", "gpu"] = "quick",
    domain: str | None = None,
    repeats: int = 3,
    out: benching.Out = None,
    profile: benching.Profile = None,
    json: common.Json = False,
) -> None:
    """Time whole generations of self-play, updates included.

    Args:
        batch: Games side by side. By default, the preset's.
        preset: The training options.
        domain: An HTN domain file. By default, the built-in one.
        repeats: Generations behind each median.
    """
    common.start_jax()
    import jaxrts
    from jaxrts.train import PRESETS
    from jaxrts.train.experiments.bench import Timer, bench_train

    game, timer = jaxrts.make(), Timer(repeats, profile=profile)
    config = dataclasses.replace(PRESETS[preset], domain=domain)
    rows = (bench_train(game, size, config, timer) for size in batch or [None])
    benching.show(rows, out, json)
