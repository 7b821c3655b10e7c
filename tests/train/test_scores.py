import numpy as np
import pytest
from scipy import stats

from jaxrts.train import MatchResult


def result(outcome):
    return MatchResult(np.array(outcome), np.full(len(outcome), 100))


def wilson(wins, games):
    return pytest.approx(tuple(stats.binomtest(wins, games).proportion_ci(method="wilson")))


def test_the_summary_counts_by_seat_and_a_draw_scores_half():
    summary = result([1, -1, 1, 0, 1]).summary()
    assert [summary[key] for key in ("wins", "losses", "draws", "ticks")] == [3, 1, 1, 500]
    assert summary["wins_by_seat"] == [3, 0]
    assert summary["score"] == pytest.approx(0.7)


def test_the_interval_is_wilsons_when_pairs_are_not_alike():
    assert result([1, -1] * 30 + [1, 1] * 20).interval() == wilson(70, 100)
    assert result([1] * 10).interval() == wilson(10, 10)


def test_pairs_that_always_agree_count_as_one_game():
    assert result([1, 1] * 35 + [-1, -1] * 15).interval() == wilson(35, 50)
