"""Gymnasium environments: one player against an agent, or a hunt."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from jaxrts.adapters.options import METADATA, make_runner
from jaxrts.adapters.runner import Step
from jaxrts.arrays import at
from jaxrts.errors import InputError
from jaxrts.game.scenario import Source

Info = dict[str, Any]


class GymEnv(gymnasium.Env[Any, Any]):
    """One game. `options` are those of `options.make_runner`, and the scenario's overrides."""

    metadata = METADATA

    def __init__(
        self, scenario: Source = "standard", render_mode: str | None = None, **options: Any
    ) -> None:
        self._runner = make_runner(scenario, 1, False, render_mode, **options)
        self.observation_space = self._runner.observation_space
        self.action_space = self._runner.action_space
        self.render_mode = render_mode

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        step = self._runner.reset(self.np_random)
        return at(step.observation, 0), step.first_info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        step = self._runner.step([action], self.np_random)
        ending = step.terminated.item(), step.truncated.item()
        return at(step.observation, 0), step.reward.item(), *ending, step.first_info()

    def render(self) -> Any:
        return self._runner.render(0) if self.render_mode else None


class GymVectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """Many games in one compiled call.

    The step that ends an episode returns its last observation. The next one ignores that game's
    action and returns the first observation of a new episode.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        scenario: Source = "standard",
        num_envs: int = 64,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._runner = make_runner(scenario, num_envs, False, render_mode, **options)
        self._ended = np.zeros(num_envs, bool)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space = self._runner.observation_space
        self.single_action_space = self._runner.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        if options and "reset_mask" in options:
            raise InputError("reset_mask is not supported: finished games reset themselves")
        super().reset(seed=seed)
        observation, *_, info = self._note(self._runner.reset(self.np_random))
        return observation, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        return self._note(self._runner.step(actions, self.np_random, self._ended))

    def render(self) -> Any:
        return tuple(map(self._runner.render, range(self.num_envs))) if self.render_mode else None

    def _note(self, step: Step) -> tuple[Any, Any, Any, Any, Info]:
        self._ended = step.terminated | step.truncated
        given = {f"_{name}": np.ones(self.num_envs, bool) for name in step.info}
        return step.observation, step.reward, step.terminated, step.truncated, step.info | given
