"""A population of coaches: one guide, with other habits in each game.

The scripted demonstrators are the domain's advice in many personas. Self-play can explore with
the networks in the same way.
"""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxrts.search import Environment, Guide
from jaxrts.search.planner import task_logits
from jaxrts.train.agents import Agent
from jaxrts.train.config import Variety
from jaxrts.train.players import Planner, follow, planning_agent

OPENING = 2  # plans


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Persona:
    """A `jaxrts.search.Guide` for one plan. With no variety it answers as `guide` does."""

    guide: Guide
    variety: Variety
    sentence_task: Array
    habits: Array  # [2, N] normal draws for the game: its taste in tasks, and its opening
    favourites: Array  # [I] the same for sentences
    skill: Array  # [] from 0 to 1
    luck: Array  # the key of this plan's slips

    def instructions(self, env: Environment, obs: Any) -> Array:
        variety, task, count = self.variety, self.sentence_task, self.habits.shape[1]
        logits = self.guide.instructions(env, obs)
        wanted = task_logits(task, count, logits)
        wording = logits - wanted[task] + variety.wording * self.favourites
        wording -= task_logits(task, count, wording)[task]
        wanted *= jnp.exp(variety.skill * (2 * self.skill - 1))
        wanted += variety.taste * self.habits[0] + variety.opening * self.habits[1]
        blunders = jax.random.uniform(self.luck) < 2 * variety.mistakes * (1 - self.skill)
        return jnp.where(blunders, 0, wanted)[task] + wording

    def parameters(
        self, env: Environment, obs: Any, instruction: Array, age: Array, action: Array
    ) -> Array:
        logits = self.guide.parameters(env, obs, instruction, age, action)
        noise = jax.random.gumbel(jax.random.fold_in(self.luck, age), logits.shape)
        return logits + self.variety.aim * noise

    def actions(self, env: Environment, obs: Any, instruction: Array, age: Array) -> Array:
        return self.guide.actions(env, obs, instruction, age)

    def value(self, env: Environment, obs: Any) -> Array:
        return self.guide.value(env, obs)


def in_persona(planner: Planner, variety: Variety, game_key: Array, plans: Array) -> Planner:
    """The planner as the persona of one game, which has made `plans` plans so far."""
    habit_key, word_key, skill_key, luck_key = jax.random.split(game_key, 4)
    domain = planner.domain
    habits = jax.random.normal(habit_key, (2, domain.names.named))
    persona = Persona(
        planner.guide,
        variety,
        domain.sentence_task,
        habits.at[1].multiply(plans < OPENING),
        jax.random.normal(word_key, domain.sentence_task.shape),
        jax.random.uniform(skill_key),
        jax.random.fold_in(luck_key, plans),
    )
    return planner._replace(guide=persona)


class _Coach(NamedTuple):
    following: Any  # the planning agent's memory
    game_key: Array
    plans: Array


def population_agent(planner: Planner, variety: Variety) -> Agent:
    """A planning agent with another persona in each game."""
    inner = planning_agent(planner)
    return Agent(_act, (inner, variety), _init, _think, inner.period, inner.weight)


def _init(params: tuple[Agent, Variety], key: Array) -> _Coach:
    return _Coach(params[0].init(params[0].params, key), key, jnp.int32(0))


def _think(params: tuple[Agent, Variety], memory: _Coach, obs: Any, key: Array) -> _Coach:
    plan = in_persona(params[0].params, params[1], memory.game_key, memory.plans).plan(obs, key)
    return _Coach(follow(memory.following, plan), memory.game_key, memory.plans + 1)


def _act(params: tuple[Agent, Variety], memory: _Coach, obs: Any, key: Array) -> tuple[Any, _Coach]:
    action, following = params[0].act(params[0].params, memory.following, obs, key)
    return action, memory._replace(following=following)
