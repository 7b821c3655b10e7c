"""Scoring a run's networks at several generations, alone and on the evaluation maps."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxrts.game import bots
from jaxrts.game.planning import MiniRTS
from jaxrts.game.scenario import load_scenario
from jaxrts.train import storage
from jaxrts.train.arena import match
from jaxrts.train.players import network_agent
from jaxrts.train.roster import load_agent
from jaxrts.train.runs import FORMAT, Run
from jaxrts.train.scores import MatchResult

CURVE_POINTS = 9
BOTS = tuple(f"bot:{level}" for level in bots.LEVELS)


def score_run(run: Run) -> dict[str, dict[str, Any]]:
    """Writes scores.json. Returns the last networks' matches against generation 0 and the bots."""
    opponents = {"generation 0": f"{run.folder}@0"} | {name: name for name in BOTS}
    curve = learning_curve(run, opponents, run.config.evaluation_games, run.config.seed)
    storage.write_json(run.folder / "scores.json", {"format": FORMAT, "curve": curve})
    return {
        name: MatchResult.from_letters(**m).summary() for name, m in curve[-1]["matches"].items()
    }


def learning_curve(
    run: Run, opponents: Mapping[str, str], games: int, seed: int
) -> list[dict[str, Any]]:
    """Evenly spaced generations: the self-play games and seconds so far, and every match."""
    env, rows = MiniRTS(load_scenario(run.scenario, split="eval").build()), run.metrics()
    last, domain = run.networks(env)
    panel = {label: load_agent(name, env.game) for label, name in opponents.items()}
    curve = []
    for generation in (
        np.unique(np.linspace(0, len(rows) - 1, CURVE_POINTS).round()).astype(int).tolist()
    ):
        agent = network_agent(env, run.weights(last, generation), domain)
        matches = {
            label: match(env.game, agent, other, games, seed) for label, other in panel.items()
        }
        curve.append(
            {
                "generation": generation,
                "games": sum(row["games"] for row in rows[1 : generation + 1]),
                "seconds": sum(row["seconds"] for row in rows[: generation + 1]),
                "matches": {label: result.to_letters() for label, result in matches.items()},
            }
        )
    return curve
