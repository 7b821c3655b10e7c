from pathlib import Path

from jaxrts.cli import common
from jaxrts.search import PlannerConfig


def run(
    agent: str,
    /,
    seed: int = 0,
    tick: int = 0,
    opponent: str = "bot:medium",
    scenario: str = "standard",
    domain: Path | None = None,
    planner: PlannerConfig = PlannerConfig(),
    json: common.Json = False,
) -> None:
    """Play the first game of a match up to a tick, and show the plan then in force.

    Args:
        agent: htn, htn:RUN or mcts:RUN.
        seed: The match's.
        tick: The plan shown is the last one made at or before it.
        opponent: Any agent.
        scenario: A built-in name or a file.
        domain: An HTN domain file.
    """
    common.start_jax()
    import jaxrts
    from jaxrts.train.explain import plan_at

    game = jaxrts.make(scenario, split="eval")
    player = jaxrts.load_planner(agent, game, planner, domain)
    result = plan_at(game, player, jaxrts.load_agent(opponent, game, planner, domain), seed, tick)
    if json:
        common.print_json(result)
        return
    rows = (
        [
            "*" * (i == result["chosen"]),
            c["task"],
            f"{c['q']:+.3f}",
            c["visits"],
            "; ".join(c["steps"]),
        ]
        for i, c in enumerate(result["candidates"])
    )
    common.print_table(
        f"Plan at tick {result['tick']}:", ("", "task", "q", "visits", "steps"), rows
    )
