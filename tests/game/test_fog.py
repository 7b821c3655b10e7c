import numpy as np
import pytest
from board import Board, assert_same, cell

from jaxrts.game import grid
from jaxrts.game.rules import BARRACK, CATAPULT, EMPTY, HALL, PEASANT, SPEARMAN, TOWER
from jaxrts.game.state import ATTACK, BUILD, GATHER, IDLE, MOVE, UNSEEN


@pytest.mark.parametrize("sight", [0, 3, 7, 62])
@pytest.mark.parametrize("at", [(0, 0), (12, 30), (31, 9)])
def test_sight_is_a_diamond(sight, at):
    ys, xs = np.mgrid[:32, :32]
    explored = Board([(PEASANT, *at)], sight=sight).obs().explored
    assert_same(explored, grid.to_rows(abs(xs - at[0]) + abs(ys - at[1]) <= sight))


def test_a_target_in_range_but_out_of_sight_cannot_be_attacked():
    board = Board([(CATAPULT, 10, 10)], [(HALL, 14, 14)]).order(0, 0, ATTACK).run()
    assert board.units.hp[1, 0] == 350


def walked_away():
    """Player 0 has seen a hall, a peasant and a mine, and now sees none of them."""
    enemies = [(HALL, 20, 10), (PEASANT, 21, 10)]
    board = Board([(SPEARMAN, 16, 10)], enemies, mines=[(22, 10, 500), (30, 30, 500)])
    assert board.obs().enemies.visible[:2].all()
    return board.order(0, 0, MOVE, at=(2, 10)).run(300)


def test_buildings_and_mines_are_remembered_and_mobile_units_are_not():
    obs = walked_away().obs()
    assert obs.enemies.kind[:2].tolist() == [HALL, EMPTY]
    assert not obs.enemies.visible.any()
    assert obs.enemies.position[1] == obs.enemies.hp[1] == 0
    assert obs.enemy_count[[HALL, PEASANT]].tolist() == [1, 1]
    assert obs.mine_amount[:2].tolist() == [500, UNSEEN]
    assert obs.mine_cell[:2].tolist() == [cell(22, 10), 0]


def test_a_remembered_building_can_be_attacked():
    assert walked_away().order(0, 0, ATTACK, 0).run(400).units.hp[1, 0] < 350


def test_memory_does_not_update_out_of_sight():
    board = walked_away()
    board.units.hp[1, 0] = 100
    obs = board.order(1, 1, GATHER, 0).run(300).obs()
    assert board.state.mine_amount[0] < 500
    assert (obs.enemies.hp[0], obs.mine_amount[0]) == (350, 500)


def test_a_building_that_fell_unseen_is_remembered_until_its_ruin_is_seen():
    board = walked_away()
    board.units.hp[1, 0] = 0
    board.run().order(0, 0, ATTACK, 0).run(100)
    assert board.units.kind[1, 0] == EMPTY
    assert (board.obs().enemies.kind[0], board.units.order[0, 0]) == (HALL, ATTACK)
    board.run(200)
    assert (board.obs().enemies.kind[0], board.units.order[0, 0]) == (EMPTY, IDLE)


def test_a_chase_ends_when_the_target_leaves_sight():
    board = Board([(CATAPULT, 2, 10)], [(PEASANT, 9, 10)])
    board.order(0, 0, ATTACK).order(1, 0, MOVE, at=(31, 10)).run()
    assert board.units.order[0, 0] == IDLE


def test_a_site_neither_sees_nor_is_seen():
    board = Board([(PEASANT, 2, 2)], [(BARRACK, 28, 28)], money=(150, 0))
    board.order(0, 0, BUILD, TOWER, (27, 28)).run()
    assert board.units.order[0, 0] == BUILD
    assert board.obs(0).explored[28] == 0
    assert not board.obs(0).enemy_count.any()
    assert not board.obs(1).enemy_count.any()
