import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxrts.game import engine, grid, rewards, views
from jaxrts.game.rules import ARCHER, EMPTY
from jaxrts.game.scenario import make
from jaxrts.game.state import TIME_LIMIT, TRAIN

FIELD = """
0.$.......
.~........
.......$.1
"""
ARCHERS = [
    {"player": 0, "kind": "archer", "at": (2, 2)},
    {"player": 1, "kind": "archer", "at": (4, 1)},
    {"kind": "town_hall"},
]


@pytest.fixture(scope="module")
def field():
    """Each archer sees the other. Player 0 sees one mine, and not the enemy's hall."""
    game = make(map={"drawing": FIELD}, entities=ARCHERS, sight=3, slots=8)
    state = jax.jit(lambda game: game.init_on(0))(game)
    return game, state._replace(units=state.units._replace(hp=state.units.hp.at[1, 0].set(15)))


@jax.jit
def look(game, state):
    obs, rules = game.observe(engine.look_around(game.rules, state), 0), game.rules
    around = views.Frame(5, grid.cell_of(obs.units.position[0]))
    return {
        "entities": views.entities(rules, obs),
        "scalars": views.scalars(rules, obs),
        "planes": views.planes(rules, obs),
        "around": views.planes(rules, obs, around, kinds=False),
        "pixels": views.pixels(rules, obs),
    }


def cells(plane):
    return [(x, y) for y, x in np.argwhere(plane).tolist()]


def test_entities(field):
    table = np.asarray(look(*field)["entities"])
    assert np.flatnonzero(table.any(1)).tolist() == [0, 1, 8, 16]
    enemy = {n: value for n, value in zip(views.ENTITY_FEATURES, table[8], strict=True) if value}
    assert enemy == pytest.approx(
        {"enemy": 1, "x": 4.5 / 32, "y": 1.5 / 32, "health": 0.2, "visible": 1, "archer": 1}
    )


def test_planes(field):
    plane = dict(zip(views.PLANES, np.moveaxis(look(*field)["planes"], -1, 0), strict=True))
    assert cells(plane["own health"]) == [(0, 0), (2, 2)]
    assert cells(plane["enemy archer"]) == cells(plane["enemy health"]) == [(4, 1)]
    assert cells(plane["own town_hall"]) == [(0, 0)]
    assert cells(plane["mine"]) == [(2, 0)]
    assert (plane["land"].sum(), plane["land"][1, 1]) == (29, 0)
    assert plane["visible"].sum(1).tolist()[:4] == [4, 5, 6, 0]


def test_a_centred_frame_is_a_window_on_the_planes(field):
    game, state = field
    position = state.units.position.at[0, 0].set(grid.centre(jnp.int32(32)))  # (0, 1)
    seen = look(game, state._replace(units=state.units._replace(position=position)))
    window = np.pad(seen["planes"][:4, :3, :6], ((1, 0), (2, 0), (0, 0)))
    assert np.array_equal(seen["around"], window)


def test_pixels(field):
    image = np.asarray(look(*field)["pixels"])
    assert (image.shape, image.dtype) == ((128, 128, 3), np.uint8)
    rim, core = image[::4, ::4].tolist(), image[1::4, 1::4].tolist()
    assert (rim[2][2], rim[1][4]) == ([20, 60, 255], [127, 10, 10])  # the enemy is wounded
    assert core[2][2] == core[1][4] == [0, 255, 0]
    assert (core[0][1], core[1][1], core[3][0]) == ([132, 172, 100], [52, 96, 140], [0, 0, 0])
    assert core[2][9] == core[2][7] == core[0][9] == [49, 64, 37]  # fog over a hall and a mine


def test_nothing_leaks_through_the_fog(field):
    game, state = field
    units = state.units
    hidden = state._replace(
        units=units._replace(
            kind=units.kind.at[1, 2].set(ARCHER),
            position=units.position.at[1, 2].set(grid.centre(jnp.int32(8))),
            hp=units.hp.at[1, 1:3].set(9),
            order=units.order.at[1, 1].set(TRAIN),
        ),
        money=state.money.at[1].set(1),
        mine_amount=state.mine_amount.at[1].set(1),
    )
    assert jax.tree.all(jax.tree.map(np.array_equal, look(game, state), look(game, hidden)))


def test_rewards(field):
    game, state = field
    reward = jax.jit(lambda *arguments: rewards.reward(game.rules, *arguments))
    won, timed_out = (state._replace(result=jnp.int32(result)) for result in (1, TIME_LIMIT))
    assert reward(state, won).tolist() == [-1, 1]
    assert reward(won, won).tolist() == reward(state, timed_out).tolist() == [0, 0]

    # Player 1 loses the last fifth of an archer. Player 0 earns 10, and pays 50 for a peasant.
    units = state.units._replace(
        kind=state.units.kind.at[1, 0].set(EMPTY),
        hp=state.units.hp.at[1, 0].set(0),
        order=state.units.order.at[0, 1].set(TRAIN),
    )
    after = state._replace(units=units, money=state.money.at[0].add(-40))
    assert reward(state, after).tolist() == [0, 0]
    shaped = reward(state, after, rewards.Shaping(material=0.01, money=0.001))
    assert shaped.tolist() == pytest.approx([0.21, -0.21], abs=1e-5)
