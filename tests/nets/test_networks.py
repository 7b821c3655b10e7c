import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxrts.game import ACTIONS, commands
from jaxrts.game.planning import MiniRTS
from jaxrts.game.rules import EMPTY
from jaxrts.nets import NetworkConfig, NetworkGuide, Networks, init_guide

heads = jax.jit(NetworkGuide.heads)


def make_guide(env, dtype="float32"):
    return init_guide(
        Networks(7, len(ACTIONS), 10, NetworkConfig(dtype=dtype)), env, jax.random.key(0)
    )


@pytest.fixture(scope="module")
def seen(game):
    """An observation in which the enemy's entities are on view."""
    state = jax.jit(lambda game: game.init_on(0))(game)
    obs, enemy = game.observe(state, 0), game.observe(state, 1).units
    enemies = obs.enemies._replace(kind=enemy.kind, position=enemy.position, hp=enemy.hp)
    return MiniRTS(game), obs._replace(enemies=enemies._replace(visible=enemy.kind != EMPTY))


def test_reordering_slots_only_reorders_the_pointers(seen):
    env, obs = seen
    guide, order = make_guide(env), np.random.default_rng(0).permutation(32)
    units, enemies = jax.tree.map(lambda leaf: leaf[order], (obs.units, obs.enemies))
    before, after = (
        heads(guide, env, o, 1, 2, 3) for o in (obs, obs._replace(units=units, enemies=enemies))
    )
    first = commands.FIRST_ENEMY
    assert before["parameters"].shape == (first + 32,) and before["instructions"].shape == (7,)
    before["parameters"] = before["parameters"][np.r_[:first, first + order]]
    chex.assert_trees_all_close(before, after, atol=1e-4)


def test_the_instruction_and_its_age_reach_the_executor_only(seen):
    env, obs = seen
    guide = make_guide(env)
    base = heads(guide, env, obs, 1, 2, 3)
    for other in heads(guide, env, obs, 2, 2, 3), heads(guide, env, obs, 1, 4, 3):
        assert (other["actions"] != base["actions"]).any()
        assert (other["instructions"] == base["instructions"]).all()


def test_bfloat16_computes_nearly_the_same_from_the_same_weights(seen):
    env, obs = seen
    full, half = make_guide(env), make_guide(env, "bfloat16")
    chex.assert_trees_all_equal(full.params, half.params)
    exact, rough = (heads(guide, env, obs, 1, 2, 3) for guide in (full, half))
    assert rough["actions"].dtype == jnp.float32 and (rough["actions"] != exact["actions"]).any()
    chex.assert_trees_all_close(exact, rough, atol=0.2, rtol=0.05)
