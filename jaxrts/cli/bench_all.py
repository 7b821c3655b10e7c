from jaxrts.cli import benching, common


def run(
    out: benching.Out = None, profile: benching.Profile = None, json: common.Json = False
) -> None:
    """Run every timing, headline figures first. Each result is saved as it comes.

    They go to the first free runs/bench-N, unless --out names a folder.
    """
    common.start_jax()
    from jaxrts.train.experiments.bench import Timer, bench_all

    out = out or common.free_folder("bench")
    common.errors.print(f"Saving into {out}")
    benching.show(bench_all(Timer(3, profile=profile)), out, json)
