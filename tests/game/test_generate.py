import numpy as np
import pytest
from scipy import ndimage

from jaxrts.game.generate import generate_layouts
from jaxrts.game.rules import HALL, PEASANT


@pytest.fixture(scope="module")
def splits():
    return generate_layouts(1024, "train"), generate_layouts(1024, "eval")


def test_terrains_are_distinct_and_the_splits_share_none(splits):
    assert len({layout.land.tobytes() for split in splits for layout in split}) == 2048


def test_a_smaller_bank_is_the_start_of_a_larger_one(splits):
    for small, large in zip(generate_layouts(5, "eval"), splits[1], strict=False):
        assert (small.entities, small.mines) == (large.entities, large.mines)


def test_maps_without_rivers_are_all_land_and_still_split():
    train, held_out = (generate_layouts(100, split, rivers=False) for split in ("train", "eval"))
    assert all(layout.land.all() for layout in train)
    assert len({repr((m.entities, m.mines)) for m in train + held_out}) == 200


def test_everything_stands_on_its_own_cell_of_one_land_mass(splits):
    for layout in splits[0]:
        cells = [(x, y) for side in layout.entities for _, x, y in side]
        cells += [(x, y) for x, y, _ in layout.mines]
        assert len(set(cells)) == len(cells)
        assert all(layout.land[y, x] for x, y in cells)
        assert ndimage.label(layout.land)[1] == 1
        assert [[kind for kind, _, _ in side] for side in layout.entities] == [
            [HALL, PEASANT, PEASANT, PEASANT]
        ] * 2


def test_each_player_has_a_mine_in_sight_and_expects_the_enemy_where_it_is(splits):
    for layout in splits[0]:
        halls = [side[0][1:] for side in layout.entities]
        for (x, y), enemy, expected in zip(halls, halls[::-1], layout.expected, strict=True):
            assert min(abs(x - mx) + abs(y - my) for mx, my, _ in layout.mines) <= 4
            assert expected[enemy[::-1]]


def test_maps_resemble_the_originals(splits):
    """It has 83 cells of water on average, halls 27.5 apart, and 10 to 12 mines."""
    halls = np.array([[side[0][1:] for side in layout.entities] for layout in splits[0]])
    assert np.mean([(~layout.land).sum() for layout in splits[0]]) == pytest.approx(83, rel=0.15)
    assert np.hypot(*(halls[:, 0] - halls[:, 1]).T).mean() == pytest.approx(27.5, rel=0.03)
    assert {len(layout.mines) for layout in splits[0]} <= {10, 11, 12}
