"""Bradley-Terry ratings on the Elo scale, and intervals for means."""

import numpy as np
from scipy import special

ELO = 400 / np.log(10)
PRIOR_GAMES = 1.0  # a drawn game added to every pairing keeps an unbeaten agent's rating finite
RESAMPLES = 1000


def bradley_terry(points: np.ndarray) -> np.ndarray:
    """[..., N] ratings with mean 0, from [..., N, N] points that each row took from each column."""
    count = points.shape[-1]
    points = points + PRIOR_GAMES / 2 * (1 - np.eye(count))
    games, strength = points + points.swapaxes(-1, -2), np.zeros(points.shape[:-1])
    for _ in range(200):  # Newton's method, with its steps bounded
        wins = special.expit(strength[..., :, None] - strength[..., None, :])
        weight = games * wins * (1 - wins)
        curvature = weight.sum(-1)[..., None] * np.eye(count) - weight + 1
        step = np.linalg.solve(curvature, (points - games * wins).sum(-1)[..., None])[..., 0]
        strength += step / np.maximum(1, abs(step).max(-1, keepdims=True))
        if abs(step).max() < 1e-10:
            break
    return ELO * (strength - strength.mean(-1, keepdims=True))


def rate(points: np.ndarray, confidence: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
    """Ratings [N] and their intervals [N, 2], from the points of each seat-pair [pairs, N, N].

    All pairings play the same seeds, so the bootstrap draws whole seeds.
    """
    pairs = len(points)
    draws = np.random.default_rng(0).multinomial(pairs, np.full(pairs, 1 / pairs), RESAMPLES)
    resampled = bradley_terry(np.tensordot(draws, points, 1))
    tail = (1 - confidence) / 2
    return bradley_terry(points.sum(0)), np.quantile(resampled, [tail, 1 - tail], 0).T


def mean_interval(samples: np.ndarray, confidence: float = 0.95) -> tuple[float, float, float]:
    """The mean and Student's interval round it, which is NaN for a single sample."""
    mean, count = float(np.mean(samples)), len(samples)
    if count < 2:
        return mean, np.nan, np.nan
    half = float(
        special.stdtrit(count - 1, (1 + confidence) / 2) * np.std(samples, ddof=1) / count**0.5
    )
    return mean, mean - half, mean + half
