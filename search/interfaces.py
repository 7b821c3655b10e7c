"""All that search and self-play need from an environment and from the networks.

Both are pytrees with pure methods for one game; callers vmap them. Masks are True where legal.
Axes: A actions, of which 0 is "continue"; P parameters; I instructions.
"""

from typing import Any, Protocol

from jax import Array


class Environment(Protocol):
    """Time is counted in ticks, `decision_ticks` to a decision."""

    @property
    def players(self) -> int: ...

    @property
    def decision_ticks(self) -> int: ...

    @property
    def fact_names(self) -> tuple[str, ...]: ...

    @property
    def action_names(self) -> tuple[str, ...]: ...

    def init(self, key: Array) -> Any: ...

    def observe(self, state: Any, player: Array | int) -> Any: ...

    def command(self, state: Any, player: int, action: Array, parameter: Array) -> Any:
        """Notes what a player does on the coming decision. No time passes."""

    def advance(self, state: Any, scripted: Array) -> Any:
        """Plays one decision. Built-in opponents act for the players marked in `scripted`."""

    def status(self, state: Any) -> tuple[Array, Array, Array]:
        """Whether the game is over, whether by the time limit, and each player's result."""

    def imagine(self, obs: Any, key: Array, count: int) -> Any:
        """A batch of `count` states that could lie behind `obs`, with the observer as player 0."""

    def simulate(self, state: Any, improvise: Array) -> Any:
        """Plays one decision of an imagined game, with a model of the opponent.

        With `improvise`, the rollout policy acts for player 0. A finished game stays as it is.
        """

    def score(self, state: Any) -> Array:
        """How well player 0 stands, from -1 to 1. A win is above any unfinished game."""

    def legal_actions(self, obs: Any) -> Array:
        """[A]; "continue" is always legal."""

    def legal_parameters(self, obs: Any, action: Array) -> Array:
        """[P]; at least one is legal."""

    def suggest_parameters(self, obs: Any, action: Array) -> Array:
        """[P] logits from a rule of thumb, for play without networks."""

    def facts(self, obs: Any) -> Array:
        """The abstract state that a domain's conditions read."""

    def features(self, obs: Any) -> Any:
        """The networks' input."""


class Guide(Protocol):
    """What proposes tasks and parameters. `age` counts decisions since the instruction began."""

    def instructions(self, env: Environment, obs: Any) -> Array:
        """[I] logits."""

    def actions(self, env: Environment, obs: Any, instruction: Array, age: Array) -> Array:
        """[A] logits. Only search without the HTN asks for them."""

    def parameters(
        self, env: Environment, obs: Any, instruction: Array, age: Array, action: Array
    ) -> Array:
        """[P] logits."""

    def value(self, env: Environment, obs: Any) -> Array:
        """The observer's expected result."""
