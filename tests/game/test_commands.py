import numpy as np
import pytest
from board import Board, assert_same, cell

from jaxrts.game import grid
from jaxrts.game.places import PLACES
from jaxrts.game.rules import (
    ARCHER,
    BARRACK,
    CAVALRY,
    DRAGON,
    EMPTY,
    FULL_SIGHT,
    HALL,
    PEASANT,
    SPEARMAN,
    STABLE,
    SWORDMAN,
    TOWER,
)
from jaxrts.game.state import ATTACK, GATHER, MOVE, NO_ERRAND, RETURN, SWEEP

HOME = [(HALL, 4, 4), (PEASANT, 5, 4), (PEASANT, 4, 5)]
MINES = [(7, 4, 1000), (4, 10, 1000), (28, 20, 1000)]


def base(*more, enemies=((HALL, 28, 28),), money=0, mines=MINES, **rules):
    return Board([*HOME, *more], enemies, mines, (money, 0), **rules)


def mines_worked(board):
    return board.units.target[0][np.isin(board.units.order[0], (GATHER, RETURN))].tolist()


def test_masks_follow_what_the_player_has_and_knows():
    enemies = [(HALL, 28, 28), (ARCHER, 8, 8), (ARCHER, 8, 7)]
    legal = base((SPEARMAN, 6, 6), enemies=enemies).legal_commands()
    assert legal["continue"] == legal["scout"] == legal["siege(army)"] == ["default"]
    assert legal["gather"] == ["default", "mine 0", "mine 1"]
    assert legal["build(barrack)"] == ["home", "front", "rear"]
    assert legal["build(town_hall)"] == ["home", "front", "rear", "mine 0", "mine 1"]
    assert legal["defend(army)"] == [*PLACES, "mine 0", "mine 1"]
    assert legal["train(peasant)"] == [f"up to {n}" for n in (3, 5, 7, 9, 12)]
    assert legal["attack(spearman)"] == ["default", "enemy 1"]
    assert not {"train(spearman)", "attack(cavalry)"} & set(legal)
    assert list(Board([]).legal_commands()) == ["continue"]


def test_what_is_ordered_counts_as_had():
    board = base().command("build(barrack)", "front")
    assert "train(spearman)" in board.legal_commands()
    assert "attack(army)" in board.command("train(spearman)").legal_commands()


def test_an_illegal_action_is_ignored():
    assert_same(base(money=500).command("train(dragon)").state, base(money=500).command().state)


@pytest.mark.parametrize(
    ("action", "parameter"),
    [("train(spearman)", "up to 3"), ("build(stable)", "mine 1"), ("gather", "mine 2")],
)
def test_a_parameter_that_does_not_fit_counts_as_the_default(action, parameter):
    given, default = (base((BARRACK, 2, 2), money=500) for _ in range(2))
    assert_same(given.command(action, parameter).state, default.command(action).state)


def test_peasants_work_the_nearest_mine_until_it_is_empty_and_then_the_next():
    board = base(mines=[(4, 10, 1000), (7, 4, 20)]).command()
    assert mines_worked(board) == [1, 1]
    assert mines_worked(board.command(ticks=500)) == [0, 0]


def test_gather_draws_a_crew_of_five_to_a_mine():
    board = base(*[(PEASANT, 5, 5)] * 5).command().command("gather", "mine 1", 600)
    assert sorted(mines_worked(board)) == [0, 0, 1, 1, 1, 1, 1]


def test_a_building_waits_for_money_and_is_built_once():
    board = base(money=130).command("build(stable)", "front")
    assert (board.state.standing.build[0], board.state.money[0]) == (STABLE, 130)
    (slot,) = board.command(ticks=2500).slots(0, STABLE)
    assert board.xy(0, slot).tolist() == [7, 7]
    assert board.state.money[0] > 150


def test_a_taken_site_moves_next_door():
    board = base(money=150).command("build(guard_tower)", "mine 0", 400)
    (slot,) = board.slots(0, TOWER)
    assert np.abs(board.xy(0, slot) - (7, 4)).sum() == 1


def test_peasants_are_trained_up_to_the_amount():
    board = base(money=500).command("train(peasant)", "up to 5", 600)
    assert len(board.slots(0, PEASANT)) == 5


def test_training_goes_on_and_waits_while_a_building_is_saved_for():
    board = base((BARRACK, 2, 2), money=320, mines=()).command("train(spearman)", ticks=400)
    assert len(board.slots(0, SPEARMAN)) == 2
    board.command("build(stable)", "rear", 400)
    assert (len(board.slots(0, SPEARMAN)), board.state.money[0]) == (2, 120)


@pytest.mark.parametrize(
    ("action", "parameter", "target"),
    [
        ("attack(army)", "default", 1),  # a spearman prefers cavalry
        ("attack(spearman)", "enemy 0", 0),
        ("raid(army)", "default", 2),
        ("siege(army)", "default", 3),
    ],
)
def test_a_stance_picks_its_target(action, parameter, target):
    enemies = [(SWORDMAN, 28, 20), (CAVALRY, 28, 22), (PEASANT, 28, 24), (HALL, 28, 28)]
    board = base((SPEARMAN, 6, 6), enemies=enemies, sight=FULL_SIGHT).command(action, parameter)
    assert (board.units.order[0, 3], board.units.target[0, 3]) == (ATTACK, target)


def test_an_attack_finds_the_enemy_moves_from_target_to_target_and_leaves_mining_on():
    enemies = [(BARRACK, 20, 20), (STABLE, 22, 20)]
    board = base(*[(DRAGON, 6, 6)] * 4, enemies=enemies).command("attack(dragon)", ticks=6000)
    assert (board.units.kind[1] == EMPTY).all()
    assert len(mines_worked(board)) == 2


def test_defenders_hold_their_post_and_only_the_named_group_moves():
    board = base((SPEARMAN, 6, 6), (ARCHER, 6, 6)).command("defend(spearman)", "centre", 500)
    assert board.xy(0, 3) == pytest.approx([15, 15], abs=1)
    assert board.xy(0, 4).tolist() == [6, 6]


def test_a_retreat_ignores_the_enemy():
    board = base((SPEARMAN, 20, 20), enemies=[(BARRACK, 21, 20)])
    board.command("retreat(army)", "home", 600)
    assert board.xy(0, 3) == pytest.approx([4, 4], abs=1)
    assert board.units.hp[1, 0] == 250


@pytest.mark.parametrize("action", ["scout", "prospect"])
def test_an_errand_ends_when_it_has_found_what_it_sought(action):
    board = base(mines=[(7, 4, 1000), (20, 6, 1000)]).command(action)
    assert len(mines_worked(board)) == 1
    obs = board.command(ticks=5000).obs()
    assert obs.enemy_count[HALL] if action == "scout" else obs.mine_amount[1] > 0
    assert obs.standing.errand == NO_ERRAND
    assert len(mines_worked(board)) == 2


@pytest.mark.parametrize(
    ("hall", "point"),
    [((3, 3), (10, 2)), ((29, 3), (30, 10)), ((29, 29), (22, 30)), ((3, 29), (2, 22))],
)
def test_a_sweep_goes_clockwise_from_the_corner_nearest_home(hall, point):
    board = Board([(HALL, *hall), (PEASANT, *hall)])
    board.state.standing.errand[0] = SWEEP
    board.command()
    assert (board.units.order[0, 1], board.units.goal[0, 1]) == (MOVE, cell(*point))


def test_a_sweep_pauses_while_an_enemy_is_in_view():
    board = base(enemies=[(BARRACK, 4, 9)])
    board.state.standing.errand[0] = SWEEP
    assert len(mines_worked(board.command())) == 2


def test_nonsense_in_standing_commands_makes_nothing():
    board = base(money=500, mines=())
    board.state.standing.build[0], board.state.standing.train[0] = DRAGON, TOWER
    board.state.standing.quota[0], board.state.standing.post[0] = 5, grid.CELLS
    assert_same(board.command(ticks=400).units, base(mines=()).command(ticks=400).units)
