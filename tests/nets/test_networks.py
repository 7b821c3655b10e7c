import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxrts.game import ACTIONS, commands
from jaxrts.game.planning import MiniRTS
from jaxrts.game.rules import EMPTY
from jaxrts.nets import NetworkConfig, NetworkGuide, Networks, init_guide
from jaxrts.nets.language import InstructionEncoder

heads = jax.jit(NetworkGuide.heads)


SENTENCES = ("kill cavalry", "cavalry kill", "kill their spearman", "mine")


def make_guide(env, **options):
    networks = Networks(SENTENCES, len(ACTIONS), 10, NetworkConfig(**options))
    return init_guide(networks, env, jax.random.key(0))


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
    assert before["parameters"].shape == (first + 32,)
    before["parameters"] = before["parameters"][np.r_[:first, first + order]]
    chex.assert_trees_all_close(before, after, atol=1e-4)


def test_the_instruction_and_its_age_reach_the_executor_only(seen):
    env, obs = seen
    guide = make_guide(env)
    base = heads(guide, env, obs, 1, 2, 3)
    for other in heads(guide, env, obs, 2, 2, 3), heads(guide, env, obs, 1, 4, 3):
        assert (other["actions"] != base["actions"]).any()
        assert (other["query"] == base["query"]).all()


def test_bfloat16_computes_nearly_the_same_from_the_same_weights(seen):
    env, obs = seen
    full, half = make_guide(env), make_guide(env, dtype="bfloat16")
    chex.assert_trees_all_equal(full.params, half.params)
    exact, rough = (heads(guide, env, obs, 1, 2, 3) for guide in (full, half))
    assert rough["actions"].dtype == jnp.float32 and (rough["actions"] != exact["actions"]).any()
    chex.assert_trees_all_close(exact, rough, atol=0.2, rtol=0.05)


def library(language, sentences=SENTENCES, params=None):
    encoder = InstructionEncoder(sentences, language, 8, 16)
    params = params or jax.jit(encoder.init)(jax.random.key(0))
    return jax.jit(encoder.apply)(params), params


@pytest.mark.parametrize(
    ("language", "distinct"), [("onehot", 4), ("bow", 3), ("rnn", 4), ("none", 1)]
)
def test_which_sentences_an_encoder_can_tell_apart(language, distinct):
    for vectors in library(language)[0]:
        assert len(np.unique(np.round(vectors, 5), axis=0)) == distinct


@pytest.mark.parametrize("language", ["bow", "rnn"])
def test_padding_does_not_change_a_sentence(language):
    before, params = library(language)
    after, _ = library(language, (*SENTENCES, "kill their cavalry kill their spearman"), params)
    np.testing.assert_allclose(after.meanings[:4], before.meanings, atol=1e-5)
