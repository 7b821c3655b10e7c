from pathlib import Path

from jaxrts.cli import common
from jaxrts.search import PlannerConfig


def run(
    a: str,
    b: str,
    /,
    games: int = 100,
    seed: int = 0,
    scenario: str = "standard",
    domain: Path | None = None,
    batch: int | None = None,
    planner: PlannerConfig = PlannerConfig(),
    json: common.Json = False,
) -> None:
    """Play two agents against each other on the evaluation maps, each map from both seats.

    Args:
        a: random, bot:LEVEL[:ARMY], htn, RUN, htn:RUN, mcts:RUN or py:MODULE:FACTORY. RUN is a
            run folder, a networks file or "pretrained". An agent that plans takes options of its
            own, as in "htn:RUN,guesses=2,domain=mine.toml".
        b: The other agent.
        games: How many.
        seed: Picks the maps and every draw.
        scenario: A built-in name or a file.
        domain: An HTN domain file, for the agents that plan and name none of their own.
        batch: Games side by side, over all devices or cores. It does not change the result.
    """
    common.start_jax()
    import jaxrts

    game = jaxrts.make(scenario, split="eval")
    agents = (jaxrts.load_agent(name, game, planner, domain) for name in (a, b))
    with common.progress("games", games) as advance:
        summary = jaxrts.match(game, *agents, games, seed, batch=batch, progress=advance).summary()
    if json:
        common.print_json(summary)
    else:
        title = f"{a} against {b}, {games} games (a draw scores half):"
        common.print_table(title, common.SCORE_HEADER, [common.score_cells(summary)])
