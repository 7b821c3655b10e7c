import itertools

from jaxrts.cli import benching, common


def run(
    batch: tuple[int, ...] = (),
    slots: tuple[int, ...] = (),
    step_ticks: tuple[int, ...] = (),
    scenario: str = "standard",
    repeats: int = 5,
    out: benching.Out = None,
    profile: benching.Profile = None,
    json: common.Json = False,
) -> None:
    """Time whole games between medium bots, and JaxMARL's SMAX if it is installed.

    Args:
        batch: Games side by side. By default, what suits the device.
        slots: Entities a side. By default, the scenario's.
        step_ticks: Ticks in one step. By default, the scenario's.
        scenario: A built-in name or a file.
        repeats: Timings behind each median.
    """
    common.start_jax()
    import jaxrts
    from jaxrts.train.experiments.bench import Timer, bench_sim, bench_smax

    timer = Timer(repeats, profile=profile)
    games = [jaxrts.make(scenario, **o) for o in benching.grid(slots=slots, step_ticks=step_ticks)]
    ours = (bench_sim(game, size, timer) for game in games for size in batch or [None])
    benching.show(itertools.chain(ours, map(bench_smax, [64], [timer])), out, json)
