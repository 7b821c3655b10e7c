import jax
from board import Board, cell, to_numpy

from jaxrts.game.rules import CATAPULT, EMPTY, HALL, PEASANT, TOWER, WORKSHOP
from jaxrts.game.state import FIND_MINES, GUARD, RAID
from jaxrts.game.strategies import STRATEGIES

_jitted = {name: jax.jit(strategy) for name, strategy in STRATEGIES.items()}


def standing(name, own=(), mines=((7, 4, 1000),)):
    board = Board([(HALL, 4, 4), (PEASANT, 5, 4), *own], (), list(mines))
    return to_numpy(_jitted[name](board.game.rules, board.obs()))


def test_the_rush_builds_nothing_and_leaves_with_twelve_peasants():
    early, ready = standing("rush"), standing("rush", [(PEASANT, 5, 5)] * 11)
    assert (early.stance[PEASANT], early.peasants, early.build) == (GUARD, 12, EMPTY)
    assert ready.stance[PEASANT] == RAID


def test_the_siege_builds_three_towers_before_its_catapults():
    assert standing("siege", [(TOWER, 6, 6), (TOWER, 7, 6)]).build == TOWER
    later = standing("siege", [(TOWER, 6, 6), (TOWER, 7, 6), (TOWER, 8, 6)])
    assert (later.build, later.train) == (WORKSHOP, CATAPULT)


def test_the_expansion_looks_for_a_far_mine_and_puts_a_hall_there():
    assert standing("expand").errand == FIND_MINES
    found = standing("expand", [(PEASANT, 12, 12)], [(7, 4, 1000), (13, 12, 1000)])
    assert (found.build, found.site) == (HALL, cell(13, 12))
