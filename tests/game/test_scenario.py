import json
import re
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy import ndimage

from jaxrts.arrays import stack
from jaxrts.errors import InputError
from jaxrts.game import KINDS, grid, motion, no_orders, standard_rules
from jaxrts.game import rules as r
from jaxrts.game.scenario import SCENARIOS, load_scenario, make
from jaxrts.game.scenarios import generators, schema
from jaxrts.game.state import ATTACK

FORD = '''format = 1
sight = "full"
slots = 8
money = [300, 100]
victory = "annihilation"

[map]
mine_amount = 70
drawing = """
0..~..
.$.~..
......
...~.1
"""

[[entities]]
kind = "town_hall"

[[entities]]
player = 1
kind = "archer"
at = [4, 0]

[units.archer]
hp = 40
attack = 9
damage = { peasant = 17 }
'''


@pytest.fixture
def write(tmp_path):
    def write(text):
        path = tmp_path / "ford.toml"
        path.write_bytes(text.encode())
        return path

    return write


def same(a, b):
    return jax.tree.all(jax.tree.map(np.array_equal, a, b))


def test_the_standard_scenario_is_the_standard_game(game):
    assert same(make(terrains=8, split="eval"), game)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_built_in_scenario_survives_json(name):
    scenario = load_scenario(name, terrains=8, units={"archer": {"speed": 0.04}})
    assert load_scenario(json.loads(json.dumps(scenario.to_data()))) == scenario
    assert len(scenario.build().maps.land) == 8


def test_the_sight_scenarios():
    sights = [load_scenario(n).rules().sight for n in ("sight3", "sight5", "Sight7", "full-sight")]
    assert sights == [3, 5, 7, r.FULL_SIGHT]


def test_a_drawn_map_starts_as_drawn(write):
    game = make(write(FORD))
    land = np.asarray(grid.to_plane(game.maps.land[0]))
    assert np.argwhere(~land[:4, :6]).tolist() == [[0, 3], [1, 3], [3, 3]]
    assert land.sum() == 21
    assert game.maps.kind[0].tolist() == [[r.HALL, r.EMPTY], [r.HALL, r.ARCHER]]
    assert game.maps.cell[0].tolist() == [[0, 0], [3 * 32 + 5, 4]]
    assert game.maps.money[0].tolist() == [300, 100]
    assert (game.maps.mine_cell[0, 0], game.maps.mine_amount[0].sum()) == (33, 70)
    assert (game.slots, game.rules.victory) == (8, r.ANNIHILATION)


def test_statistics_change_only_what_is_named(write):
    rules = load_scenario(write(FORD), units={"archer": {"cost": np.int64(60)}}).rules()
    assert (rules.hp[r.ARCHER], rules.cost[r.ARCHER], rules.hp[r.CAVALRY]) == (40, 60, 100)
    # Half of 9 less a defence of 1; twice 9 less 2; as given.
    assert [rules.damage[r.ARCHER, k] for k in (r.CAVALRY, r.DRAGON, r.PEASANT)] == [3, 16, 17]
    assert same(rules.damage[: r.ARCHER], standard_rules().damage[: r.ARCHER])


def test_each_game_of_a_batch_can_have_its_own_rules(game):
    rules = stack(*(load_scenario(units={"town_hall": {"hp": hp}}).rules() for hp in (10, 20)))

    def hall(rules):
        return type(game)(rules, game.maps).init_on(0).units.hp[0, 0]

    assert jax.jit(jax.vmap(hall))(rules).tolist() == [10, 20]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FORD,
        FORD.upper(),
        FORD.replace("town_hall", "Town Hall"),
    ],
)
def test_untidy_text_reads_the_same(write, text):
    assert load_scenario(write(text)) == load_scenario(write(FORD))


def test_line_ends_and_blank_lines_change_nothing(write):
    assert same(make(write(FORD.replace("\n", " \r\n\r\n"))), make(write(FORD)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"archer"', '"archor"', "entities.1.kind: unknown unit 'archor'; did you mean 'archer'?"),
        ("......", ".....", "map.drawing: row y = 2 has 5 cells, not 6"),
        ("0..~..", "0..~...", "map.drawing: row y = 0 has 7 cells, not 6"),
        ("......", "..x...", "map.drawing: unknown sign 'x' at (2, 2)"),
        ("......", "...~..", "no route between base 0 at (0, 0) and base 1 at (5, 3)"),
        ("......", "$$$$$$\n$$$$$$", "13 mines, but a map holds at most 12"),
        ("......", "......\n" * 30, "6 x 33 is larger than 32 x 32"),
        ("......", "0.....", "base 0 is at both (0, 0) and (0, 2)"),
        ("~.1", "~..", "mark player 1's base"),
        ("[4, 0]", "[3, 0]", "entities.1.at: the archer at (3, 0) is in water"),
        ("[4, 0]", "[6, 0]", "entities.1.at: (6, 0) is outside the 6 x 4 map"),
        ("[4, 0]", "[1, 1]", "entities.1.at: (1, 1) holds a mine"),
        ("player = 1", "", "entities.1: an entity with `at` needs a player"),
        ("player = 1", "player = 1\ncount = 8", "entities: player 1 has 9, but slots is 8"),
        ('"town_hall"', '"town_hall"\nplayer = 1', "entities: player 0 has none"),
        ("slots = 8", "slot = 8", "unknown name 'slot'; did you mean 'slots'?"),
        ("slots = 8", "slots = 8\nSlots = 9", "slots is given twice"),
        ("slots = 8", "slots = 129", "slots: Input should be less than or equal to 128"),
        ("slots = 8", "slots =", "not valid TOML"),
        ("slots = 8", "time_limit = 20.000", "time_limit: Input should be a valid integer"),
        ("slots = 8", "step_ticks = 15", "step_ticks: 15 does not divide decision_ticks"),
        ("slots = 8", "hunt = true", "entities: a hunt has one entity a side"),
        ("format = 1", "format = 2\nnew = 1", "this release reads format 1, not 2"),
        ("[300, 100]", "[300, -1]", "money.1: Input should be greater than or equal to 0"),
        ("hp = 40", "hp = 0", "units.archer.hp: Input should be greater"),
        ("hp = 40", "hp = true", "units.archer.hp: Input should be a valid integer"),
        ("hp = 40", "reload = 9", "units.archer.reload: Input should be greater"),
        ("hp = 40", "speed = nan", "units.archer.speed: Input should be"),
        ("hp = 40", "speed = 0.11", "units.archer.speed: with step_ticks = 10 it must be"),
        ("= 17", "= 99999999999", "units.archer.damage.peasant: Input should be less"),
        ("units.archer", "units.stable", "units.stable.attack: a stable has no weapon"),
        ("mine_amount = 70", 'generator = "lakes"', "map: give a drawing, or a generator"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(write, old, new, message):
    with pytest.raises(InputError, match=f"ford.toml: .*{re.escape(message)}"):
        load_scenario(write(FORD.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("standrad", {}, "unknown scenario 'standrad'; did you mean 'standard'?"),
        ("missing.toml", {}, "missing.toml: No such file"),
        ("standard", {"terrains": 0}, "terrains: Input should be greater"),
        ("standard", {"split": "test"}, "split: unknown split 'test'"),
        ("standard", {"map": {"size": 16}}, "'rivers' maps are 32 wide"),
        ("battle", {"victory": "standard"}, "player 0 has no town_hall"),
        ("battle", {"entities": [{"kind": "archer", "at": (1, 1)}]}, "only a drawn map"),
        ("battle", {"slots": 128, "entities": [{"kind": "archer", "count": 128}]}, "no room"),
        ("hunt", {"step_ticks": 10}, "in a hunt it must equal decision_ticks"),
        ("hunt", {"units": {"swordman": {"speed": 0.05}}}, "a hunter must cross"),
    ],
)
def test_a_bad_name_or_override_is_refused(name, overrides, message):
    with pytest.raises(InputError, match=re.escape(message)):
        make(name, **{"terrains": 8, **overrides})


def test_the_greatest_damage_in_a_step_fits_its_field():
    shots = schema.MAX_SLOTS * -(-schema.MAX_STEP_TICKS // r.MIN_RELOAD)
    assert shots * schema.MAX_DAMAGE < 1 << motion.DAMAGE_BITS


def test_entities_on_the_original_maps_gather_round_the_hall(game):
    army = [{"kind": "dragon", "count": 4, "player": 1}, {"kind": "town_hall"}]
    maps = make(terrains=8, split="eval", entities=army).maps
    assert [KINDS[kind] for kind in maps.kind[0, 1]] == ["dragon"] * 4 + ["town_hall"]
    assert same(maps.cell[:, 1, 4], game.maps.cell[:, 1, 0])
    assert grid.distance2(maps.cell[:, 1, :4], maps.cell[:, 1, 4:]).max() <= 2


@pytest.mark.parametrize("generator", [generators.lakes, generators.walls])
def test_generated_maps_are_connected_and_the_splits_share_none(generator):
    train, held_out = (generators.generate(generator, 300, s, 12) for s in ("train", "eval"))
    assert len({ground.land.tobytes() for ground in train + held_out}) == 600
    for land, bases, mines in train:
        assert ndimage.label(land)[1] == 1
        assert all(land[y, x] for x, y in (*bases, *mines))


@pytest.mark.parametrize("name", ["small", "battle"])
def test_lake_maps_favour_neither_player(name):
    maps = make(name, terrains=8).maps
    assert same(maps.cell[:, 0], maps.extent[:, None] - maps.cell[:, 1])


def test_the_example_file_is_playable():
    assert make(Path(__file__).parents[2] / "examples/ford.toml").maps.kind.shape == (1, 2, 6)


@pytest.mark.slow
def test_the_simulator_holds_at_the_limits():
    """Every slot fires the hardest hits, as often as it can, at one hall in the longest step."""
    game = make(
        "big_battle",
        map={"drawing": "\n".join(["0" + "." * 14 + "1"] + ["." * 16] * 15)},
        slots=schema.MAX_SLOTS,
        step_ticks=schema.MAX_STEP_TICKS,
        entities=[
            {"player": 0, "kind": "archer", "count": schema.MAX_SLOTS},
            {"player": 1, "kind": "town_hall"},
        ],
        units={
            "archer": {"range": 32, "reload": 10, "damage": {"town_hall": schema.MAX_DAMAGE}},
            "town_hall": {"hp": 100_000},
        },
    )
    orders = no_orders(game.slots)
    orders = stack(orders._replace(order=orders.order + ATTACK), orders)
    assert jax.jit(lambda game: game.step(game.init_on(0), orders).result)(game) == 0
