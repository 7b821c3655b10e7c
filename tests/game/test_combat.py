import numpy as np
import pytest
from board import Board

from jaxrts.game.rules import (
    ANNIHILATION,
    ARCHER,
    BARRACK,
    CATAPULT,
    CAVALRY,
    DRAGON,
    EMPTY,
    FULL_SIGHT,
    HALL,
    PEASANT,
    SPEARMAN,
    STANDARD,
    SWORDMAN,
    TOWER,
)
from jaxrts.game.state import ATTACK, BUILD, DRAW, GATHER, IDLE, MOVE, PLAYING, TIME_LIMIT, TRAIN


@pytest.mark.parametrize(
    ("attacker", "target", "lost"),
    [  # in 200 ticks: damage x shots
        (SPEARMAN, CAVALRY, 9 * 10),
        (CAVALRY, SPEARMAN, 2 * 10),
        (ARCHER, DRAGON, 12 * 5),
        (CATAPULT, HALL, 15 * 5),
        (PEASANT, HALL, 1 * 8),
        (TOWER, BARRACK, 5 * 7),
        (SWORDMAN, DRAGON, 0),
    ],
)
def test_damage_and_reload(attacker, target, lost):
    board = Board([(attacker, 10, 10)], [(target, 12, 10)], hp=[500] * 13)
    assert board.order(0, 0, ATTACK).run(200).units.hp[1, 0] == 500 - lost


@pytest.mark.parametrize(("kind", "reach"), [(SPEARMAN, 2.24), (ARCHER, 5.10), (CATAPULT, 7.07)])
def test_an_attacker_stops_at_its_reach(kind, reach):
    board = Board([(kind, 5, 10)], [(HALL, 20, 10)], sight=FULL_SIGHT).order(0, 0, ATTACK).run(400)
    assert board.xy(0, 0) == pytest.approx([20 - reach, 10], abs=0.02)
    assert board.units.hp[1, 0] < 350


def test_idle_enemies_leave_each_other_alone():
    board = Board([(SPEARMAN, 10, 10)], [(CAVALRY, 11, 10)]).run(200)
    assert board.units.hp[:, 0].tolist() == [100, 100]


def test_an_idle_unit_returns_fire_and_a_busy_one_does_not():
    victims = [(SPEARMAN, 14, 10), (PEASANT, 14, 20), (HALL, 16, 20)]
    board = Board([(ARCHER, 10, 10), (ARCHER, 10, 20)], victims, mines=[(15, 20, 1000)])
    board.order(0, 0, ATTACK, 0).order(0, 1, ATTACK, 1).order(1, 1, GATHER).run(100)
    assert (board.units.order[1, 0], board.units.target[1, 0]) == (ATTACK, 0)
    assert board.units.hp[0, 0] < 75
    assert board.units.hp[1, 1] < 30
    assert board.units.hp[0, 1] == 75


def test_a_mirror_duel_kills_both():
    board = Board([(SPEARMAN, 10, 10)], [(SPEARMAN, 15, 10)], victory=ANNIHILATION)
    board.order(0, 0, ATTACK).order(1, 0, ATTACK).run(600)
    assert (board.units.kind == EMPTY).all()
    assert board.state.result == DRAW


def test_a_victim_fires_once_more_while_the_fatal_shot_flies():
    board = Board([(DRAGON, 10, 10)], [(ARCHER, 14, 10)], hp=[5, 0, 0, 0, 5, 100, *[1] * 7],
                  reload=[10] * 13)  # fmt: skip
    board.order(0, 0, ATTACK).order(1, 0, ATTACK).run()
    assert board.units.hp[:, 0].tolist() == [100 - 2 * 12, 0]


def test_an_attack_ends_with_its_target():
    board = Board([(SPEARMAN, 10, 10)], [(PEASANT, 11, 10), (PEASANT, 10, 11)])
    board.order(0, 0, ATTACK, 0).run(300)
    assert board.units.hp[1, :2].tolist() == [0, 30]
    assert board.units.order[0, 0] == IDLE
    assert board.obs().destroyed == 50


def test_a_pursuer_never_catches_a_target_of_its_own_speed():
    board = Board([(CAVALRY, 2, 10)], [(SWORDMAN, 6, 10)])
    board.order(0, 0, ATTACK).order(1, 0, MOVE, at=(31, 10)).run(400)
    assert board.xy(0, 0)[0] > 20
    assert board.units.hp[1, 0] == 100


@pytest.mark.parametrize("play", [Board.run, Board.command])
def test_a_tower_picks_the_preferred_enemy_closer_than_five(play):
    enemies = [(PEASANT, 11, 10), (SPEARMAN, 14, 10), (DRAGON, 10, 15)]
    board = play(Board([(TOWER, 10, 10)], enemies))
    assert (board.units.order[0, 0], board.units.target[0, 0]) == (ATTACK, 1)
    assert board.units.hp[1, :3].tolist() == [30, 100 - 2 * 9, 100]


def test_a_tower_stays_locked_until_it_loses_sight():
    board = Board([(TOWER, 10, 10)], [(SPEARMAN, 14, 10), (PEASANT, 11, 10)])
    board.order(1, 0, MOVE, at=(25, 10)).run().order(0, 0, ATTACK, 1).run()
    assert board.units.hp[1, 1] == 30
    assert board.run().units.hp[1, 1] < 30
    assert board.xy(0, 0).tolist() == [10, 10]


def siege(b, money):
    board = Board([(HALL, 2, 2), (CATAPULT, 20, 15)], b, money=(0, money), victory=STANDARD)
    board.units.hp[1, 0] = 1
    return board.order(0, 1, ATTACK, 0)


def test_losing_the_last_hall_loses():
    board = siege([(HALL, 20, 20), (SPEARMAN, 30, 30)], 500).run()
    assert board.state.outcome.tolist() == [1, -1]
    assert not board.state.truncated


def test_a_second_hall_keeps_the_game_going():
    assert siege([(HALL, 20, 20), (HALL, 30, 30)], 500).run().state.result == PLAYING


def test_a_site_does_not_count_as_a_hall():
    board = siege([(HALL, 20, 20), (PEASANT, 30, 30)], 500)
    board.order(1, 1, BUILD, HALL, (30, 29)).run()
    assert board.units.order[1, 1] == BUILD
    assert board.state.result == 0


@pytest.mark.parametrize(("money", "result"), [(49, 0), (50, PLAYING)])
def test_no_units_and_no_money_loses(money, result):
    board = siege([(PEASANT, 20, 20), (HALL, 30, 30), (TOWER, 30, 28)], money)
    assert board.run().state.result == result


def test_a_unit_in_training_does_not_save_its_owner():
    board = siege([(PEASANT, 20, 20), (HALL, 30, 30), (BARRACK, 30, 28)], 100)
    assert board.order(1, 2, TRAIN, SPEARMAN).run().state.result == 0


def test_the_time_limit_is_a_truncated_draw():
    sides = [(HALL, 2, 2)], [(HALL, 30, 30)]
    board = Board(*sides, money=(50, 50), victory=STANDARD, time_limit=100).run(300)
    assert (board.state.result, board.state.tick) == (TIME_LIMIT, 100)
    assert board.state.truncated
    assert not np.any(board.state.outcome)
