import math
from pathlib import Path

from jaxrts.cli import common
from jaxrts.search import PlannerConfig


def run(
    agents: tuple[str, ...],
    /,
    games: int = 200,
    seed: int = 0,
    out: Path | None = None,
    scenario: str = "standard",
    domain: Path | None = None,
    planner: PlannerConfig = PlannerConfig(),
    json: common.Json = False,
) -> None:
    """Play a round robin, and rate the agents on the Elo scale.

    Args:
        agents: Two or more, named as for `jaxrts match`.
        games: For each pairing; an even number.
        seed: Picks the maps and every draw.
        out: The tournament's folder, which also resumes it. By default, a new runs/arena-N.
        scenario: A built-in name or a file.
        domain: An HTN domain file, for the agents that plan and name none of their own.
    """
    common.start_jax()
    from jaxrts.train.experiments.report.contents import tournament_tables
    from jaxrts.train.experiments.tournament import tournament

    out = out or common.free_folder("arena")
    with common.progress("games", games * math.comb(len(agents), 2)) as advance:
        standings = tournament(agents, out, games, seed, scenario, planner, domain, advance)
    if json:
        common.print_json(standings | {"out": str(out)})
        return
    ratings, cross = tournament_tables(standings)
    common.print_data(f"{out}: ratings, with 95% intervals", ratings)
    common.print_data("Each row's score against each column:", cross)
