"""The PettingZoo parallel environment: both players, or a hunt's one."""

import copy
from typing import Any

import numpy as np
import pettingzoo
from gymnasium import spaces

from jaxrts.adapters.options import METADATA, make_runner
from jaxrts.adapters.runner import Step
from jaxrts.arrays import at
from jaxrts.errors import InputError
from jaxrts.game.scenario import Source

ByAgent = dict[str, Any]


class ParallelEnv(pettingzoo.ParallelEnv):
    """One game. `options` are those of `options.make_runner`, and the scenario's overrides."""

    metadata = METADATA | {"name": "jaxrts_v0"}

    def __init__(
        self, scenario: Source = "standard", render_mode: str | None = None, **options: Any
    ) -> None:
        self._runner = runner = make_runner(scenario, 1, True, render_mode, **options)
        self._rows = {"player_0": (0, 0), "player_1": (0, 1)} if runner.players else {"hunter": 0}
        self._dice = np.random.default_rng()
        self.possible_agents = list(self._rows)
        self.agents: list[str] = []
        self.observation_spaces = {a: copy.deepcopy(runner.observation_space) for a in self._rows}
        self.action_spaces = {agent: copy.deepcopy(runner.action_space) for agent in self._rows}
        self.render_mode = render_mode

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._dice = np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        observations, *_, infos = self._share_out(self._runner.reset(self._dice))
        return observations, infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise InputError("no game is being played: call reset()")
        if set(actions) != set(self.agents):
            raise InputError(f"give one action for each of {self.agents}, not for {list(actions)}")
        moves = [actions[agent] for agent in self.agents]
        step = self._runner.step([moves] if self._runner.players else moves, self._dice)
        if step.terminated.item() or step.truncated.item():
            self.agents = []
        return self._share_out(step)

    def render(self) -> np.ndarray | None:
        return self._runner.render(0) if self.render_mode else None

    def _share_out(self, step: Step) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        return (
            {agent: at(step.observation, row) for agent, row in self._rows.items()},
            {agent: step.reward.item(row) for agent, row in self._rows.items()},
            dict.fromkeys(self._rows, step.terminated.item()),
            dict.fromkeys(self._rows, step.truncated.item()),
            {agent: step.first_info() for agent in self._rows},
        )
