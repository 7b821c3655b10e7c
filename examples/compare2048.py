"""HTN search against plain mctx on 2048: python examples/compare2048.py [GAMES [SEED]]

Both use the same simulator, random rollouts and score, and start from the same boards.
"""

import dataclasses
import functools
import sys

import jax
import jax.numpy as jnp
import mctx
import numpy as np
from game2048 import DOMAIN, Game2048
from jax import lax
from jax.tree_util import Partial
from scipy import stats

import jaxrts
from jaxrts.htn import Vocabulary, load_domain
from jaxrts.search import PlannerConfig
from jaxrts.train.players import AdviceGuide, Planner

ENV = Game2048()
SIMULATIONS = 16  # for each move. One simulation ends in one rollout
# 3 x 2 x 5 = 30 simulations for a plan of two moves, of which the second is sometimes blocked.
CONFIG = PlannerConfig(tasks=3, parameters=2, simulations=2, guesses=5, period=2, edge=1, horizon=4)
# Without its noise, which is for training, this is the stronger of mctx's policies here.
GUMBEL = functools.partial(mctx.gumbel_muzero_policy, gumbel_scale=0.0)
CHUNK = 10  # games side by side
SLIDE = 1  # the first of the actions that slide one way


def htn(config=CONFIG, path=DOMAIN):
    """A player: `(world, key) -> world`, with one search and the moves that it decides."""
    domain = load_domain(Vocabulary.of(ENV), path)
    return Partial(follow_a_plan, Planner(ENV, AdviceGuide(domain), domain, config))


def follow_a_plan(planner, world, key):
    course = planner.plan(ENV.observe(world, 0), key).best
    return lax.scan(lambda world, step: (move(world, *step), None), world, course)[0]


def plain(policy=GUMBEL, rollout=3):
    """mctx over the four directions, before every move. A new node is scored by a rollout."""

    def describe(world):
        last = lax.fori_loop(0, rollout, lambda _, world: ENV.simulate(world, True), world)
        return jnp.where(world.view.game.legal_action_mask, 0.0, -1e9), ENV.score(last)

    def expand(_, key, direction, worlds):
        keys = jax.random.key_data(jax.random.split(key, 1))  # every node draws its own tiles
        worlds = jax.vmap(move)(worlds._replace(key=keys), SLIDE + direction, direction)
        logits, value = jax.vmap(describe)(worlds)
        return mctx.RecurrentFnOutput(
            reward=0 * value, discount=1 + 0 * value, prior_logits=logits, value=value
        ), worlds

    def play(world, key):
        world_key, key = jax.random.split(key)
        worlds = ENV.imagine(ENV.observe(world, 0), world_key, 1)
        logits, value = jax.vmap(describe)(worlds)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=worlds)
        found = policy(None, key, root, expand, SIMULATIONS, invalid_actions=logits < 0)
        return move(world, SLIDE + found.action[0], found.action[0])

    return Partial(play)


def move(world, action, parameter):
    return ENV.advance(ENV.command(world, 0, action, parameter), jnp.zeros(1, bool))


@jaxrts.jit
def play_games(play, keys):
    """The points, the moves and the searches of one game for each key."""

    def game(key):
        start_key, key = jax.random.split(key)
        world, searches = lax.while_loop(
            lambda now: ~ENV.status(now[0])[0],
            lambda now: (play(now[0], jax.random.fold_in(key, now[1])), now[1] + 1),
            (ENV.init(start_key), 0),
        )
        return world.view.points, world.view.tick - world.view.passes, searches

    return jax.vmap(game)(keys)


def interval(values):
    """The mean, with its 95% interval."""
    low, high = stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values))
    return f"{values.mean():,.0f} ({low:,.0f} to {high:,.0f})"


def main(games=200, seed=0):
    """Prints the comparison, and returns each player's points in each game."""
    players = {
        "HTN search": (htn(), CONFIG.width * CONFIG.simulations),
        "plain mctx": (plain(), SIMULATIONS),
        "the domain without search": (htn(dataclasses.replace(CONFIG, simulations=0)), 0),
    }
    keys, points = jax.random.split(jax.random.key(seed), games), {}
    for name, (play, simulations) in players.items():
        chunks = (play_games(play, keys[i : i + CHUNK]) for i in range(0, games, CHUNK))
        points[name], moves, searches = np.hstack([np.array(chunk) for chunk in chunks])
        effort = simulations * searches.sum() / moves.sum()
        print(f"{name}: {interval(points[name])} points, with {effort:.1f} simulations a move")
    print(f"HTN search less plain mctx: {interval(points['HTN search'] - points['plain mctx'])}")
    return points


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
