from pathlib import Path
from typing import Any, Literal

from jaxrts.cli import common


def run(
    config: Path | None = None,
    /,
    preset: Literal["tiny", "quick", "gpu"] = "quick",
    out: Path | None = None,
    seed: int | None = None,
    generations: int | None = None,
    scenario: str | None = None,
    domain: str | None = None,
    json: common.Json = False,
) -> None:
    """Learn from scripted demonstrations, then from self-play with search.

    Args:
        config: A TOML file of options, laid over the preset.
        preset: The options to start from.
        out: A new folder for the run. By default, the first free runs/PRESET-N.
        seed: Of the networks, the games and the scoring.
        generations: Of self-play.
        scenario: A built-in name or a file.
        domain: An HTN domain file.
    """
    common.start_jax()
    from jaxrts.train import load_config, train, with_options

    given = {"seed": seed, "generations": generations, "scenario": scenario, "domain": domain}
    given = {name: value for name, value in given.items() if value is not None}
    options = with_options(load_config(config, preset), given, "options")
    out = out or common.free_folder(preset)

    common.errors.print(f"Training into {out}. Generation 0 imitates scripted demonstrations.")
    with common.progress("compiling and training", options.generations + 1) as advance:

        def report(metrics: dict[str, Any]) -> None:
            common.errors.print(_line(metrics), soft_wrap=True)
            if metrics["generation"] == options.generations and options.evaluation_games:
                common.errors.print("Scoring the last networks...")
            advance(1)

        summary = train(options, out, report)
    if json:
        common.print_json(summary)
    elif summary["scores"]:
        common.print_table(
            f"{out}, networks alone, on unseen maps from both seats (a draw scores half):",
            ("against", *common.SCORE_HEADER),
            ([name, *common.score_cells(score)] for name, score in summary["scores"].items()),
        )


def _line(m: dict[str, Any]) -> str:
    compiling = f" (+{m['compile_s']:.0f} s to compile)" if m["compile_s"] else ""
    return (
        f"generation {m['generation']}: {m['games']} games in {m['seconds']:.0f} s{compiling};"
        f" coach loss {m['coach_loss']:.2f}, action accuracy {m['action_accuracy']:.0%},"
        f" value loss {m['value_loss']:.2f}"
    )
