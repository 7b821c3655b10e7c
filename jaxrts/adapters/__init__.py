"""The game as Gymnasium and PettingZoo environments.

Importing this registers `jaxrts/NAME-v0` with Gymnasium for each built-in scenario.
"""

try:
    import gymnasium
    import pettingzoo  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"jaxrts.adapters needs {error.name}, which comes with the adapters extra. "
        'From a clone of jaxrts, run: pip install ".[adapters]"',
        name=error.name,
    ) from error

from jaxrts.adapters.gym import GymEnv, GymVectorEnv
from jaxrts.adapters.zoo import ParallelEnv
from jaxrts.game.scenario import SCENARIOS

for _name in SCENARIOS:
    gymnasium.register(
        f"jaxrts/{_name}-v0",
        entry_point="jaxrts.adapters:GymEnv",
        vector_entry_point="jaxrts.adapters:GymVectorEnv",
        kwargs={"scenario": _name},
    )

__all__ = ["GymEnv", "GymVectorEnv", "ParallelEnv"]
