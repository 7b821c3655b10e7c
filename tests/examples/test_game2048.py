"""Search and self-play in an environment that someone else wrote."""

import dataclasses
import importlib
import math
from pathlib import Path

import chex
import jax
import jax.numpy as jnp
import pytest

from jaxrts.htn import Vocabulary, review_domain

pytest.importorskip("pgx")
ROOT = Path(__file__).parents[2]


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module


def test_the_domain_is_sound(example):
    game = example("game2048")
    assert review_domain(Vocabulary.of(game.Game2048), game.DOMAIN).warnings == []


def test_a_blocked_move_passes_and_the_end_absorbs(example):
    env = example("game2048").Game2048(time_limit=200)

    def left(world, _):
        world = env.advance(env.command(world, 0, 1, 0), jnp.zeros(1, bool))
        return world, (world.view, env.facts(world.view), env.status(world))

    views, facts, (done, late, result) = jax.jit(
        lambda key: jax.lax.scan(left, env.init(key), length=202)[1]
    )(jax.random.key(0))
    assert 100 < views.passes[-1] < 200 and not views.game.terminated.any()
    assert done.tolist() == late.tolist() == [False] * 199 + [True] * 3
    assert not result[:199].any() and -1 <= result[-1, 0] < 0
    chex.assert_trees_all_equal(*(jax.tree.map(lambda x, i=i: x[i], views) for i in (199, 201)))
    assert facts.shape[1] == len(env.fact_names) and facts[-1, 0] == 0  # can(left)


@pytest.mark.slow
def test_the_comparison_gives_plain_mctx_no_fewer_simulations(example, capsys):
    points = example("compare2048").main(games=4)
    lines = capsys.readouterr().out.splitlines()
    htn, plain = (float(line.split("with ")[-1].split()[0]) for line in lines[:2])
    assert 15 <= htn <= plain == 16
    assert points["HTN search"].sum() > 2 * points["the domain without search"].sum() > 0


@pytest.mark.slow
def test_self_play_runs_as_the_manual_shows(example):
    page = (ROOT / "docs" / "environments.md").read_text("utf-8")
    names = {}
    exec(page.split("```python\n")[-1].split("```")[0].split("\nfor ")[0], names)
    small = {"groups": 4, "plans": 32, "updates": 50, "batch": 32}
    options = {"demonstrations": small, "selfplay": small, "generations": 1}
    config = names["with_options"](names["config"], options, "test")
    env = dataclasses.replace(names["env"], time_limit=40)
    (first, before), (second, after) = names["generations"](config, env, names["domain"])
    assert after["games"] == 4 and after["searched_ticks"] > 0 == before["searched_ticks"]
    assert all(map(math.isfinite, after.values())) and after["action_loss"] < math.log(6) / 2
    assert not jax.tree.all(jax.tree.map(jnp.array_equal, first.params, second.params))
