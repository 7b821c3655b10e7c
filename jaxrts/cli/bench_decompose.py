from jaxrts.cli import benching, common


def run(
    batch: tuple[int, ...] = (1024,),
    repeats: int = 5,
    scenario: str = "standard",
    out: benching.Out = None,
    profile: benching.Profile = None,
    json: common.Json = False,
) -> None:
    """Time the search over the built-in domain's methods, at the planner's default settings.

    Args:
        batch: Games in one call, each with 5 tasks.
        repeats: Timings behind each median.
        scenario: A built-in name or a file.
    """
    common.start_jax()
    import jaxrts
    from jaxrts.train.experiments.bench import Timer, bench_decompose

    game, timer = jaxrts.make(scenario), Timer(repeats, profile=profile)
    benching.show((bench_decompose(game, size, timer=timer) for size in batch), out, json)
