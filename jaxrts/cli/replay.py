from pathlib import Path
from typing import Annotated, Literal

import tyro

from jaxrts.cli import common
from jaxrts.errors import InputError
from jaxrts.search import PlannerConfig

FOG: dict[str, Literal[0, 1] | None] = {"none": None, "a": 0, "b": 1}


def run(
    a: str,
    b: str | None = None,
    /,
    out: Annotated[tuple[Path, ...], tyro.conf.UseAppendAction] = (),
    seed: int | None = None,
    game: int | None = None,
    scenario: str | None = None,
    evaluation: Path | None = None,
    tick: int | None = None,
    until: int | None = None,
    fog: Literal["none", "a", "b"] = "none",
    domain: Path | None = None,
    planner: PlannerConfig = PlannerConfig(),
    json: common.Json = False,
) -> None:
    """Play one game of a match again, and write it as a page, an animation, a picture or data.

    Args:
        a: An agent, named as for `jaxrts match`; or, alone, a recording saved as .json.
        b: The other agent.
        out: A .html, .gif, .png or .json file. Repeat it for several. By default, game.html.
        seed: The match's. By default, 0.
        game: Its number in the match. By default, 0.
        scenario: A built-in name or a file. By default, standard.
        evaluation: A run folder. The seed and the scenario are those that scored it.
        tick: Where a page opens, an animation starts, or a picture is taken.
        until: Where an animation ends.
        fog: Whose to show.
        domain: An HTN domain file, for the agents that plan.
    """
    common.start_jax()
    import jaxrts
    from jaxrts.train import recorder

    out = out or (Path("game.html"),)
    for path in out:
        recorder.check_output(path)
    if b is None:
        if Path(a).suffix.lower() != ".json":
            raise InputError("give two agents, or one recording that was saved as .json")
        if {seed, game, scenario, evaluation, domain} != {None} or planner != PlannerConfig():
            raise InputError(
                "a recording is one game: options that would pick another do not apply"
            )
        recording = recorder.load_recording(a)
    else:
        if evaluation is None:
            played = jaxrts.make(scenario or "standard", split="eval")
        elif seed is None and scenario is None:
            from jaxrts.train import Run

            scored = Run.open(evaluation)
            played, seed = jaxrts.make(scored.scenario, split="eval"), scored.config.seed
        else:
            raise InputError("--evaluation sets the seed and the scenario: give it or them")
        first, second = (jaxrts.load_agent(name, played, planner, domain) for name in (a, b))
        with common.errors.status("playing"):
            recording = recorder.record(played, first, second, seed or 0, game or 0, names=(a, b))
        if source := evaluation or scenario:
            caption = f"{Path(source).name}: {recording.caption}"
            recording = recording.model_copy(update={"caption": caption})
    for path in out:
        recorder.save_recording(recording, path, tick=tick, until=until, fog=FOG[fog])
    if json:
        result = {"outcome": recording.outcome, "ticks": recording.ticks}
        common.print_json({"out": [str(path) for path in out], **result})
    else:
        print(f"{', '.join(map(str, out))}: {recording.verdict} at tick {recording.ticks:,}")
