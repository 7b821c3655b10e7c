import choix
import numpy as np
import pytest
from scipy import special, stats

from jaxrts.train.ratings import ELO, PRIOR_GAMES, bradley_terry, mean_interval, rate


def seat_pairs(draw, ratings, pairs):
    """[pairs, N, N] the points of two games between each two agents."""
    odds = special.expit((ratings[:, None] - ratings[None]) / ELO)
    won = np.triu(draw.binomial(2, odds, (pairs, *odds.shape)), 1)
    return won + np.triu(2 - won, 1).swapaxes(1, 2)


@pytest.mark.parametrize("spread", [50, 300, 3000])
def test_ratings_agree_with_choix(spread):
    draw = np.random.default_rng(spread)
    points = seat_pairs(draw, draw.normal(0, spread, 6), 100).sum(0)
    theirs = choix.ilsr_pairwise_dense(points + PRIOR_GAMES / 2 * (1 - np.eye(6)), max_iter=10_000)
    assert bradley_terry(points) == pytest.approx(ELO * theirs, abs=0.01)


def test_ten_to_one_is_400_points():
    assert np.diff(bradley_terry(np.array([[0, 9.5], [99.5, 0]]))) == pytest.approx(400)


def test_rating_intervals_cover_the_truth_about_as_often_as_they_say():
    draw, truth = np.random.default_rng(0), np.array([-150.0, 20, 130])
    intervals = np.array([rate(seat_pairs(draw, truth, 100))[1] for _ in range(100)])
    assert 0.9 < np.mean((intervals[..., 0] < truth) & (truth < intervals[..., 1])) < 0.99


def test_the_interval_of_a_mean_is_scipys():
    samples = np.random.default_rng(0).normal(size=5)
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert mean_interval(samples) == pytest.approx((samples.mean(), *expected))
    assert np.isnan(mean_interval(samples[:1])[1:]).all()
