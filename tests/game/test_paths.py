import jax
import jax.numpy as jnp
import numpy as np
import pytest
from board import Board
from scipy import ndimage

from jaxrts.game import Game, engine, grid, standard_rules
from jaxrts.game.generate import generate_layouts
from jaxrts.game.maps import stack_layouts
from jaxrts.game.rules import ARCHER, DRAGON, NO_VICTORY, PEASANT
from jaxrts.game.state import IDLE, MOVE, Orders, fresh_units


def wall(gap):
    land = np.ones((32, 32), bool)
    land[:, 15:17] = False
    land[gap, 15:17] = True
    return land


def ticks_to_walk(board, goal):
    board.order(0, 0, MOVE, at=goal).run()
    while board.units.order[0, 0] != IDLE and board.state.tick < 15_000:
        board.run()
    assert np.hypot(*(board.xy(0, 0) - goal)) < 0.62
    return board.state.tick


@pytest.mark.parametrize(("kind", "ticks"), [(PEASANT, 400), (DRAGON, 500), (ARCHER, 650)])
@pytest.mark.parametrize("goal", [(25, 5), (21, 17)])
def test_twenty_cells_take_as_long_in_any_direction(kind, ticks, goal):
    assert ticks_to_walk(Board([(kind, 5, 5)]), goal) == ticks


def test_a_walker_takes_the_ford_and_a_dragon_flies_over():
    shortest = 2 * np.hypot(10, 25) / 0.05
    walked = ticks_to_walk(Board([(PEASANT, 5, 3)], land=wall(28)), (25, 3))
    assert shortest * 0.97 < walked < shortest * 1.2
    assert ticks_to_walk(Board([(DRAGON, 5, 3)], land=wall(28)), (25, 3)) == 500


def test_a_walker_threads_a_maze():
    land = np.ones((32, 32), bool)
    land[1::4, :-1] = land[3::4, 1:] = False  # one winding corridor, 526 cells long
    assert 500 * 20 < ticks_to_walk(Board([(PEASANT, 0, 0)], land=land), (0, 30)) < 530 * 20


def test_a_walker_sent_into_water_stops_at_the_shore():
    board = Board([(PEASANT, 5, 3)], land=wall(28)).order(0, 0, MOVE, at=(15, 3)).run(400)
    assert board.xy(0, 0) == pytest.approx([14, 3], abs=0.1)


def test_a_walker_with_no_route_stays_on_its_side():
    board = Board([(PEASANT, 5, 3)], land=wall([])).order(0, 0, MOVE, at=(25, 3)).run(600)
    assert board.xy(0, 0)[0] < 14.5


def scatter(random):
    """The largest connected part of ground that is one third water at random."""
    parts, _ = ndimage.label(random.random((32, 32)) > 0.33)
    return parts == np.bincount(parts.ravel())[1:].argmax() + 1


@pytest.mark.parametrize(
    "step_ticks", [10, *(pytest.param(ticks, marks=pytest.mark.slow) for ticks in (5, 25, 50))]
)
def test_every_trip_ends_and_none_enters_water(step_ticks):
    random = np.random.default_rng(0)
    layouts = generate_layouts(32)
    layouts[16:] = [layout._replace(land=scatter(random)) for layout in layouts[16:]]
    rules = standard_rules()._replace(victory=jnp.int32(NO_VICTORY))
    game = Game(rules, stack_layouts(layouts))
    start, goal = np.stack([random.choice(np.flatnonzero(m.land), (2, 2, 32)) for m in layouts], 1)
    kind = random.choice([PEASANT, ARCHER], start.shape).astype(np.int32)

    @jax.jit
    @jax.vmap
    def walk(terrain, kind, start, goal):
        def one_step(state, order):
            orders = Orders(kind * 0 + order, kind * 0, goal)
            state = engine.advance(rules, game.maps, state, orders, step_ticks, 1)
            dry = grid.contains(game.maps.land[terrain], grid.cell_of(state.units.position))
            return state, dry.all()

        units = fresh_units(kind, grid.centre(start), kind * 0 + 1)
        first_only = jnp.zeros(6000 // step_ticks, jnp.int32).at[0].set(MOVE)
        return jax.lax.scan(one_step, game.init_on(terrain)._replace(units=units), first_only)

    state, dry = walk(np.arange(32), kind, start, goal)
    assert dry.all()
    assert (state.units.order == IDLE).all()
    assert grid.distance2(grid.cell_of(state.units.position), goal).max() <= 1
