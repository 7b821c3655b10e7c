from pathlib import Path

from jaxrts.cli import common
from jaxrts.search import PlannerConfig


def run(
    a: str = "htn",
    b: str = "bot:medium",
    /,
    domain: Path | None = None,
    games: int = 100,
    seed: int = 0,
    scenario: str = "standard",
    grounded: bool = False,
    planner: PlannerConfig = PlannerConfig(),
    json: common.Json = False,
) -> None:
    """Play a match, and report on the tasks, methods and effects of the first agent's domain.

    Args:
        a: htn or htn:RUN, with options as for `jaxrts match`.
        b: Any agent.
        domain: An HTN domain file, for the agents that plan and name none of their own.
        games: How many.
        seed: Picks the maps and every draw.
        scenario: A built-in name or a file.
        grounded: Give a task a row for each value of its parameters.
    """
    common.start_jax()
    import jaxrts
    from jaxrts.train.domain_stats import domain_stats

    game = jaxrts.make(scenario, split="eval")
    player = jaxrts.load_planner(a, game, planner, domain)
    opponent = jaxrts.load_agent(b, game, planner, domain)
    with common.progress("games", games) as tick:
        stats = domain_stats(game, player, opponent, games, seed, grounded=grounded, progress=tick)
    if json:
        common.print_json(stats)
        return
    title = f"{a} against {b}, {games} games (a draw scores half):"
    common.print_table(title, common.SCORE_HEADER, [common.score_cells(stats)])
    refused = [row for row in stats["operators"] if row["refused"]]
    differed = [row for row in stats["effects"] if row["differed"]]
    for title, rows in {
        "Tasks (`won` is out of the `games` in which it was chosen):": stats["tasks"],
        "Methods:": stats["methods"],
        "Operators whose action the game refused:": refused,
        "Effects that differed from the game's, with the mean change in the fact:": differed,
    }.items():
        if rows:
            common.print_table(title, rows[0], (row.values() for row in rows))
