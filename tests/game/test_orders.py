import numpy as np
import pytest
from board import Board, assert_same, cell

from jaxrts.game.rules import BARRACK, CAVALRY, DRAGON, HALL, PEASANT, SPEARMAN, TOWER, WORKSHOP
from jaxrts.game.state import ATTACK, BUILD, GATHER, IDLE, MOVE, ORDERS, RETURN, TRAIN


def camp():
    land = np.ones((20, 24), bool)
    land[0, 5] = False
    own = [(HALL, 5, 5), (PEASANT, 6, 5), (SPEARMAN, 7, 5), (BARRACK, 5, 7), (PEASANT, 6, 6)]
    enemies = [(DRAGON, 10, 5), (CAVALRY, 10, 6), (HALL, 22, 18), (BARRACK, 9, 8)]
    return Board(own, enemies, [(3, 5, 100), (20, 18, 100)], (160, 0), land)


def test_masks_list_what_each_entity_can_do():
    masks = camp().order_masks()
    assert [[ORDERS[order] for order in np.flatnonzero(row)] for row in masks.order[:6]] == [
        ["idle", "train"],
        ["idle", "move", "attack", "gather", "build"],
        ["idle", "move", "attack"],
        ["idle", "train"],
        ["idle", "move", "attack", "gather", "build"],
        ["idle"],
    ]
    assert np.flatnonzero(masks.enemy[2]).tolist() == [1, 3]
    assert np.flatnonzero(masks.mine).tolist() == [0]
    assert np.flatnonzero(masks.make[3]).tolist() == [SPEARMAN]
    assert masks.make[1, [TOWER, BARRACK, WORKSHOP, HALL]].tolist() == [True, True, False, False]
    assert masks.move.sum() == 20 * 24
    blocked = [cell(5, 0), cell(3, 5), cell(5, 5), cell(5, 7), cell(9, 8)]
    assert np.flatnonzero(masks.move & ~masks.site).tolist() == blocked


@pytest.mark.parametrize(
    ("slot", "order", "target", "at"),
    [
        (0, MOVE, 0, (1, 1)),
        (2, MOVE, 0, (30, 1)),  # off the map
        (2, MOVE, 0, (-1, 0)),
        (2, ATTACK, 0, (0, 0)),  # cannot hurt a dragon
        (2, ATTACK, 2, (0, 0)),  # never seen
        (2, ATTACK, -13, (0, 0)),  # would wrap round to a legal target
        (2, GATHER, 0, (0, 0)),
        (1, GATHER, 1, (0, 0)),  # never seen
        (1, RETURN, 0, (0, 0)),
        (1, BUILD, WORKSHOP, (8, 8)),  # too dear
        (1, BUILD, SPEARMAN, (8, 8)),
        (1, BUILD, TOWER, (5, 0)),  # water
        (1, BUILD, TOWER, (3, 5)),  # a mine
        (1, TRAIN, TOWER, (8, 8)),
        (3, TRAIN, CAVALRY, (0, 0)),
        (3, BUILD, SPEARMAN, (8, 8)),
        (9, MOVE, 0, (1, 1)),  # a free slot
        (1, -5, 0, (1, 1)),
    ],
)
def test_an_illegal_order_changes_nothing(slot, order, target, at):
    assert_same(camp().order(0, slot, order, target, at).run().state, camp().run().state)


def test_two_peasants_cannot_build_on_one_cell():
    board = camp()
    board.state.money[0] = 300
    board.order(0, 1, BUILD, TOWER, (8, 8)).order(0, 4, BUILD, TOWER, (8, 8)).run()
    assert board.order(0, 4, BUILD, TOWER, (8, 8)).run().units.order[0, [1, 4]].tolist() == [
        BUILD,
        IDLE,
    ]
    assert board.state.money[0] == 150
