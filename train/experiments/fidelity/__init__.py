"""How closely the game follows the original MiniRTS: its measured cases, replayed here."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxrts.errors import InputError
from jaxrts.game import Game, standard_rules
from jaxrts.game.generate import generate_maps
from jaxrts.train.experiments.fidelity import cases
from jaxrts.train.experiments.fidelity.reference import POLICY, read_reference
from jaxrts.train.experiments.fidelity.summary import summarise

__all__ = ["measure_fidelity", "read_reference"]


def measure_fidelity(
    path: str | Path,
    *,
    step_ticks: int = 10,
    games: int = 200,
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
) -> dict[str, Any]:
    """Replays every case in a JSON file, and returns plain data.

    `damage`, `duels`, `fights`, `incomes`, `times` and `games` hold a row for each case, with the
    file's result under `original`; `summary` holds the figures over them. Each pairing of bots
    plays `games` games (0 skips them) and then calls `progress(1)`.
    """
    if step_ticks < 1 or Game.decision_ticks % step_ticks:
        raise InputError(f"step_ticks must divide {Game.decision_ticks}; {step_ticks} does not")
    if games < 0:
        raise InputError(f"games must be 0 or more, not {games}")
    file = read_reference(path)
    economy = file.economy
    staged: dict[str, tuple[Callable[[Any, int], list[cases.Row]], Any]] = {
        "damage": (cases.damage, file.damage),
        "duels": (cases.duels, file.duels),
        "fights": (cases.fights, file.fights),
        "incomes": (cases.incomes, economy.gather),
        "times": (cases.times, [*economy.build, *economy.train, *economy.walk, *economy.raze]),
    }
    rows = {name: play(some, step_ticks) if some else [] for name, (play, some) in staged.items()}
    rows["games"] = []
    for case in file.games if games else ():
        game = Game(standard_rules(), generate_maps(split="eval"), step_ticks=step_ticks)
        rows["games"].append(cases.pairing(game, case, games, seed))
        if progress:
            progress(1)
    summary = summarise(rows, step_ticks)
    return {"step_ticks": step_ticks, "policy": POLICY, "summary": summary, **rows}
