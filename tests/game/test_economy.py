import pytest
from board import SLOTS, Board

from jaxrts.game.rules import (
    ARCHER,
    BARRACK,
    BLACKSMITH,
    CATAPULT,
    CAVALRY,
    DRAGON,
    EMPTY,
    HALL,
    PEASANT,
    SPEARMAN,
    STABLE,
    SWORDMAN,
    TOWER,
    WORKSHOP,
)
from jaxrts.game.state import ATTACK, BUILD, GATHER, IDLE, MOVE, RETURN, TRAIN


@pytest.mark.parametrize(
    ("maker", "kind", "cost", "hp", "ticks"),
    [
        (HALL, PEASANT, 50, 30, 50),
        (BARRACK, SPEARMAN, 100, 100, 200),
        (BLACKSMITH, SWORDMAN, 100, 100, 200),
        (STABLE, CAVALRY, 100, 100, 200),
        (WORKSHOP, ARCHER, 100, 75, 200),
        (WORKSHOP, DRAGON, 200, 100, 200),
        (WORKSHOP, CATAPULT, 100, 75, 200),
        (PEASANT, TOWER, 150, 100, 250),
        (PEASANT, HALL, 250, 350, 250),
        (PEASANT, BARRACK, 150, 250, 250),
        (PEASANT, BLACKSMITH, 150, 250, 250),
        (PEASANT, STABLE, 150, 250, 250),
        (PEASANT, WORKSHOP, 200, 250, 250),
    ],
)
def test_costs_and_times(maker, kind, cost, hp, ticks):
    board = Board([(maker, 10, 10)], money=(300, 0))
    board.order(0, 0, BUILD if maker == PEASANT else TRAIN, kind, (11, 10)).run(ticks - 50)
    assert not board.slots(0, kind)
    (slot,) = board.run().slots(0, kind)
    assert (board.state.money[0], board.units.hp[0, slot]) == (300 - cost, hp)
    assert board.xy(0, slot).tolist() == [11 if maker == PEASANT else 10, 10]
    assert board.units.order[0, 0] == IDLE


def test_a_builder_pays_at_once_and_walks_before_it_works():
    board = Board([(PEASANT, 10, 10)], money=(150, 0)).order(0, 0, BUILD, STABLE, (21, 10)).run()
    assert board.state.money[0] == 0
    assert not board.run(350).slots(0, STABLE)
    assert board.run(100).slots(0, STABLE)


def test_orders_are_paid_in_slot_order_while_the_money_lasts():
    board = Board([(WORKSHOP, 5, 5), (BARRACK, 7, 5), (HALL, 9, 5)], money=(260, 0))
    board.order(0, 0, TRAIN, DRAGON).order(0, 1, TRAIN, SPEARMAN).order(0, 2, TRAIN, PEASANT)
    assert board.run(200).obs().own_count[[DRAGON, SPEARMAN, PEASANT]].tolist() == [1, 0, 1]
    assert board.state.money[0] == 10


def test_a_busy_building_ignores_orders():
    board = Board([(WORKSHOP, 5, 5)], money=(500, 0)).order(0, 0, TRAIN, ARCHER).run()
    board.order(0, 0, TRAIN, DRAGON).run(400)
    assert board.obs().own_count[[ARCHER, DRAGON]].tolist() == [1, 0]
    assert board.state.money[0] == 400


def test_an_abandoned_site_is_refunded():
    board = Board([(PEASANT, 10, 10)], money=(150, 0)).order(0, 0, BUILD, TOWER, (11, 10)).run(200)
    board.order(0, 0, MOVE, at=(5, 5)).run(200)
    assert board.state.money[0] == 150
    assert not board.slots(0, TOWER)


@pytest.mark.parametrize(
    ("maker", "order", "kind"), [(PEASANT, BUILD, BARRACK), (BARRACK, TRAIN, SPEARMAN)]
)
def test_a_dead_maker_is_refunded(maker, order, kind):
    board = Board([(maker, 10, 10)], [(DRAGON, 13, 10)], money=(170, 0))
    board.order(0, 0, order, kind, (11, 10)).run()
    assert board.state.money[0] < 170
    board.units.hp[0, 0] = 1
    board.order(1, 0, ATTACK, 0).run(300)
    assert board.state.money[0] == 170
    assert (board.units.kind[0] == EMPTY).all()


def test_what_finds_no_slot_is_refunded():
    board = Board([(HALL, x, 5) for x in range(SLOTS - 1)], money=(150, 0))
    for slot in range(3):
        board.order(0, slot, TRAIN, PEASANT)
    assert board.run().slots(0, PEASANT) == [SLOTS - 1]
    assert board.state.money[0] == 100


def test_a_reused_slot_inherits_no_order_and_no_attacker():
    full = [(HALL, 10, 10), (PEASANT, 11, 10), *[(STABLE, x, 30) for x in range(SLOTS - 2)]]
    board = Board(full, [(DRAGON, 13, 10)], money=(50, 0))
    board.units.hp[0, 1] = 1
    board.order(0, 1, MOVE, at=(0, 0)).order(1, 0, ATTACK, 1).run()
    board.order(0, 0, TRAIN, PEASANT).run(200)
    assert (board.units.kind[0, 1], board.units.hp[0, 1]) == (PEASANT, 30)
    assert board.units.order[0, 1] == board.units.order[1, 0] == IDLE
    assert board.xy(0, 1).tolist() == [10, 10]


def miners(count, distance=4, amount=1000):
    side = [(HALL, 8, 16), *[(PEASANT, 9, 16)] * count]
    board = Board(side, mines=[(8 + distance, 16, amount)])
    for slot in range(1, count + 1):
        board.order(0, slot, GATHER, 0)
    return board


def test_a_round_trip_moves_one_load_from_the_mine_to_the_bank():
    board = miners(1).run(150)
    assert board.state.money[0] == 0
    assert (board.run(100).state.money[0], board.state.mine_amount[0]) == (10, 990)


def test_a_crowded_mine_gives_diminishing_returns():
    one, five, ten = (miners(count).run(3000).state.money[0] for count in (1, 5, 10))
    assert one < five < ten
    assert one > five / 5 * 1.2 > ten / 10 * 1.2**2


def test_repeating_the_order_keeps_the_load_and_a_new_one_drops_it():
    kept, dropped = miners(1, 8).run(250), miners(1, 8).run(250)
    assert kept.units.order[0, 1] == RETURN
    assert kept.order(0, 1, GATHER, 0).run(150).state.money[0] == 10
    assert dropped.order(0, 1, MOVE, at=(8, 16)).run(300).state.money[0] == 0


def test_a_peasant_that_dies_on_its_way_home_delivers_nothing():
    board = Board([(HALL, 8, 16), (PEASANT, 11, 16)], [(DRAGON, 11, 18)], mines=[(14, 16, 100)])
    board.units.order[0, 1], board.units.hp[0, 1] = RETURN, 1
    board.order(1, 0, ATTACK, 1).run()
    assert (board.state.money[0], board.state.mine_amount[0]) == (0, 100)


def test_a_mine_runs_out_and_its_peasants_go_idle():
    board = miners(3, amount=45).run(800)
    assert (board.state.money[0], board.state.mine_amount[0]) == (45, 0)
    assert (board.units.order[0] == IDLE).all()
    assert not board.order_masks().mine.any()


def test_the_last_of_a_shared_mine_is_split_evenly():
    a, b = [(HALL, 8, 16), (PEASANT, 9, 16)], [(HALL, 16, 16), (PEASANT, 15, 16)]
    board = Board(a, b, mines=[(12, 16, 30)]).order(0, 1, GATHER).order(1, 1, GATHER).run(600)
    assert board.state.money.tolist() == [15, 15]
