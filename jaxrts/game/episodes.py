"""Endless play for reinforcement learning: an episode that ends is replaced by a new one."""

import dataclasses
from typing import Any, NamedTuple, Protocol

import jax
from jax import Array

from jaxrts.arrays import select
from jaxrts.game import rewards
from jaxrts.game.core import Action, Game
from jaxrts.game.state import PLAYING, TIME_LIMIT, Observation, State


class Episodic(Protocol):
    """One episode as pure functions. `TwoSeats` and `Hunt` are such pytrees."""

    def init(self, key: Array, /) -> Any: ...
    def observe(self, state: Any, /) -> Observation: ...
    def step(self, state: Any, action: Any, /) -> Any: ...
    def reward(self, before: Any, after: Any, /) -> Array: ...
    def result(self, state: Any, /) -> Array: ...  # as `State.result`


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class TwoSeats:
    """A game played from both seats: observations, actions and rewards have a leading axis of 2."""

    game: Game
    shaping: rewards.Shaping = rewards.NO_SHAPING

    def init(self, key: Array) -> State:
        return self.game.init(key)

    def observe(self, state: State) -> Observation:
        return self.game.observe_both(state)

    def step(self, state: State, actions: Action | tuple[Action, Action]) -> State:
        return self.game.step(state, actions)

    def reward(self, before: State, after: State) -> Array:
        return rewards.reward(self.game.rules, before, after, self.shaping)

    def result(self, state: State) -> Array:
        return state.result


class Transition(NamedTuple):
    """What one step of `AutoReset` gave."""

    observation: Observation  # to act on next: after an ending, the new episode's first
    reward: Array
    terminated: Array  # bool: won, lost or drawn, so nothing more is to come
    truncated: Array  # bool: cut off by the time limit, so bootstrap from `final_observation`
    final_observation: Observation  # what the step led to, before any reset
    final_state: Any


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class AutoReset:
    """Starts a new episode in the step that ends one. Methods handle one game; vmap them."""

    env: Episodic

    def init(self, key: Array) -> tuple[Any, Observation]:
        state = self.env.init(key)
        return state, self.env.observe(state)

    def step(self, state: Any, action: Any, key: Array) -> tuple[Any, Transition]:
        """`key` draws the next episode, should this one end."""
        env = self.env
        final = env.step(state, action)
        terminated, truncated = endings(env.result(final))
        after = select(terminated | truncated, env.init(key), final)
        return after, Transition(
            observation=env.observe(after),
            reward=env.reward(state, final),
            terminated=terminated,
            truncated=truncated,
            final_observation=env.observe(final),
            final_state=final,
        )


def endings(result: Array) -> tuple[Array, Array]:
    """Whether an episode has terminated, and whether it was truncated. Never both."""
    return (result != PLAYING) & (result != TIME_LIMIT), result == TIME_LIMIT
