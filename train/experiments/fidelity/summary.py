"""The figures that sum up a replay, each beside the range that it should fall in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Row = dict[str, Any]
CLEAR = 0.8  # a fight or a pairing is one-sided if the original's winner takes this share

# name: (what it is, least, most)
TARGETS = {
    "damage_exact": ("damage entries that are exact", 1, 1),
    "duel_outcomes": ("duels with the original's outcome", 0.95, 1),
    "clear_fight_outcomes": ("clear fights with the original's winner", 0.93, 1),
    "hp_margin_error": ("mean error of a fight's hit-point margin", 0, 0.07),
    "times_close": ("build, train, walk and raze times within 10% or a step", 1, 1),
    "incomes_close": ("incomes by tick 3,000 within 15%", 0.9, 1),
    "one_sided_pairings": ("lowest win rate of a medium bot that should win", 0.85, 1),
    "strong_beats_medium": ("win rate of the strong bot against the medium", 0.8, 0.95),
    "game_length": ("mean game length over the original's", 0.8, 1.2),
    "draws": ("games drawn", 0, 0.03),
}


def summarise(rows: dict[str, list[Row]], step_ticks: int) -> dict[str, Row]:
    """A figure for each of TARGETS that the rows have cases for."""
    fights = [row for row in rows["fights"] if row["original"]]
    games = rows["games"]
    medium = _one_sided([row for row in games if row["bots"] == ["medium", "medium"]])
    samples: dict[str, Sequence[float]] = {
        "damage_exact": [_agrees(row, "damage") for row in rows["damage"]],
        "duel_outcomes": [_agrees(row, "winner") for row in rows["duels"]],
        "clear_fight_outcomes": [_favourite_wins(row) > 0.5 for row in _one_sided(fights)],
        "hp_margin_error": [abs(_margin(row) - _margin(row["original"])) for row in fights],
        "times_close": [_close(row, "ticks", 0.1, step_ticks) for row in rows["times"]],
        "incomes_close": [_close(row, "income", 0.15) for row in rows["incomes"]],
        "one_sided_pairings": [_favourite_wins(row) for row in medium],
        "strong_beats_medium": [
            row["win_rate"][row["bots"].index("strong")]
            for row in games
            if set(row["bots"]) == {"strong", "medium"}
        ],
        "game_length": [row["mean_ticks"] for row in games],
        "draws": [row["draw_rate"] for row in games],
    }

    def figure(name: str) -> Row:
        value = min(samples[name]) if name == "one_sided_pairings" else np.mean(samples[name])
        if name == "game_length":
            value /= np.mean([row["original"]["mean_ticks"] for row in games])
        what, least, most = TARGETS[name]
        result = {"value": float(value), "cases": len(samples[name]), "target": [least, most]}
        return {"what": what, **result, "met": bool(least <= value <= most)}

    return {name: figure(name) for name in TARGETS if samples[name]}


def _agrees(row: Row, key: str) -> bool:
    return bool(row[key] == row["original"][key])


def _close(row: Row, key: str, share: float, or_within: int = 0) -> bool:
    ours, original = row[key], row["original"][key]
    return ours is not None and abs(ours - original) <= max(share * original, or_within)


def _margin(result: Row) -> float:
    return float(result["hp_share"][0] - result["hp_share"][1])


def _one_sided(rows: list[Row]) -> list[Row]:
    return [row for row in rows if max(row["original"]["win_rate"]) >= CLEAR]


def _favourite_wins(row: Row) -> float:
    """Our win rate for the side that wins in the original."""
    return float(row["win_rate"][np.argmax(row["original"]["win_rate"])])
