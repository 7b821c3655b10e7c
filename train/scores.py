"""The result of a match, and how sure it is."""

import dataclasses
from statistics import NormalDist
from typing import Any

import numpy as np


@dataclasses.dataclass(frozen=True)
class MatchResult:
    """From A's point of view. A sat in seat `i % 2` in game `i`."""

    outcome: np.ndarray  # [games] 1 for a win, 0 for a draw, -1 for a loss
    ticks: np.ndarray  # [games]; empty in a result read from letters
    searched_ticks: int = 0  # simulated by A's planner
    seconds: float = 0.0  # of play, without compiling

    @classmethod
    def from_letters(cls, outcomes: str) -> "MatchResult":
        return cls(np.array(["LDW".index(letter) - 1 for letter in outcomes]), np.zeros(0, int))

    def to_letters(self) -> dict[str, str]:
        """The outcomes as they are stored: W, D or L for each game."""
        return {"outcomes": "".join("LDW"[outcome + 1] for outcome in self.outcome)}

    def pair_scores(self) -> np.ndarray:
        """[games // 2] the score of each map's two games."""
        return (self.outcome[: len(self.outcome) // 2 * 2].reshape(-1, 2).mean(1) + 1) / 2

    @property
    def wins(self) -> int:
        return int(np.sum(self.outcome > 0))

    @property
    def losses(self) -> int:
        return int(np.sum(self.outcome < 0))

    @property
    def draws(self) -> int:
        return int(np.sum(self.outcome == 0))

    @property
    def score(self) -> float:
        """The share of the points, with a draw scoring half."""
        return (self.wins + self.draws / 2) / len(self.outcome)

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Wilson's interval for the score.

        The two games of a pair share a map and the agents' draws. Where that makes them alike, the
        number of games is cut by the design effect; it is never raised.
        """
        n, p = float(len(self.outcome)), self.score
        points = (self.outcome[: len(self.outcome) // 2 * 2] + 1) / 2
        if len(points) and points.var() > 0:
            n /= max(1.0, 2 * self.pair_scores().var() / points.var())
        z2 = NormalDist().inv_cdf((1 + confidence) / 2) ** 2
        middle, half = p + z2 / (2 * n), (z2 * (p * (1 - p) / n + z2 / (4 * n * n))) ** 0.5
        return max(0.0, (middle - half) / (1 + z2 / n)), min(1.0, (middle + half) / (1 + z2 / n))

    def summary(self) -> dict[str, Any]:
        return {
            "games": len(self.outcome),
            "wins": self.wins,
            "losses": self.losses,
            "draws": self.draws,
            "wins_by_seat": [int(np.sum(self.outcome[seat::2] > 0)) for seat in range(2)],
            "score": self.score,
            "interval": list(self.interval()),
        } | ({"ticks": int(self.ticks.sum(dtype=np.int64))} if len(self.ticks) else {})
