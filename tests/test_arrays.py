import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxrts import arrays

RANDOM = np.random.default_rng(0)


def test_records_are_stacked_selected_and_indexed():
    both = arrays.stack((1, jnp.array([2, 3])), (4, jnp.array([5, 6])))
    mixed = arrays.select(jnp.array([True, False]), both, jax.tree.map(jnp.negative, both))
    assert [leaf.tolist() for leaf in mixed] == [[1, -4], [[2, 3], [-5, -6]]]
    assert [leaf.tolist() for leaf in arrays.at(mixed, 1)] == [-4, [-5, -6]]


def test_pick_gives_the_payload_of_the_smallest_allowed_key():
    keys = (jnp.array([[3, 1, 2]] * 2) << 4) | jnp.array([[7, 8, 9]])
    allowed = jnp.array([[True, False, True], [False] * 3])
    assert arrays.pick(keys, allowed, 4).tolist() == [9, arrays.NONE]


def test_lookup_is_zero_outside_the_table():
    assert arrays.lookup(jnp.array([5, 6]), jnp.arange(-1, 3)).tolist() == [0, 5, 6, 0]


def test_stored_changes_no_value():
    values = jnp.array([[-3, 0], [7, 2**31 - 1]])
    np.testing.assert_array_equal(jax.jit(arrays.stored)(values), values)


@pytest.mark.parametrize("size", [1, 32, 33, 128])
def test_rank_and_is_set_agree_with_numpy(size):
    mask, index = RANDOM.random(size) < 0.7, np.arange(-40, size + 40)
    np.testing.assert_array_equal(jax.jit(arrays.rank)(mask), mask.cumsum() - mask)
    np.testing.assert_array_equal(jax.jit(arrays.is_set)(mask, index), np.pad(mask, 40))


def nested(function, inner, outer, *arguments):
    """`function` under two vmaps, and the same by two loops. Arguments are [2, 3, ...]."""

    def row(values, axes, i):
        return [v if axis is None else v[i] for v, axis in zip(values, axes, strict=True)]

    arguments = [a[:, 0] if axis is None else a for a, axis in zip(arguments, inner, strict=True)]
    arguments = [a[0] if axis is None else a for a, axis in zip(arguments, outer, strict=True)]
    mapped = jax.vmap(jax.vmap(function, inner), outer)(*arguments)
    return mapped, [[row(row(arguments, outer, i), inner, j) for j in range(3)] for i in range(2)]


AXES = [(0, 0), (0, None), (None, 0)]


@pytest.mark.parametrize("inner", AXES)
@pytest.mark.parametrize("outer", AXES)
def test_take_under_vmap(inner, outer):
    table, index = RANDOM.integers(99, size=(2, 3, 7)), RANDOM.integers(7, size=(2, 3, 2, 4))
    mapped, rows = nested(arrays.take, inner, outer, jnp.array(table), jnp.array(index))
    np.testing.assert_array_equal(mapped, [[np.array(t)[i] for t, i in row] for row in rows])


@pytest.mark.parametrize("inner", AXES)
@pytest.mark.parametrize("outer", AXES)
def test_sum_and_max_at_under_vmap(inner, outer):
    index, values = RANDOM.integers(8, size=(2, 3, 2, 4)), RANDOM.integers(99, size=(2, 3, 2, 4))
    mapped, rows = nested(arrays.sum_and_max_at, inner, outer, jnp.array(index), jnp.array(values))
    for got, reduce in zip(mapped, (np.sum, np.max), strict=True):
        expected = [
            [reduce(np.array(v)[np.array(i) == to], initial=0) for to in range(8)]
            for row in rows
            for i, v in row
        ]
        np.testing.assert_array_equal(got.reshape(6, 8), expected)
