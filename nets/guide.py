"""The networks with their weights, in the form that the planner consults."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxrts.arrays import static
from jaxrts.nets.networks import Networks


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class NetworkGuide:
    """A `jaxrts.search.Guide`. Under jit, the heads that a caller does not use cost nothing."""

    params: Any
    networks: Networks = static()

    def heads(
        self,
        env: Any,
        obs: Any,
        instruction: Array | int = 0,
        age: Array | int = 0,
        action: Array | int = 0,
    ) -> dict[str, Array]:
        indices = (jnp.asarray(index) for index in (instruction, age, action))
        return self.networks.apply(self.params, env.features(obs), *indices)  # type: ignore[return-value]

    def instructions(self, env: Any, obs: Any) -> Array:
        return self.heads(env, obs)["instructions"]

    def actions(self, env: Any, obs: Any, instruction: Array, age: Array) -> Array:
        return self.heads(env, obs, instruction, age)["actions"]

    def parameters(
        self, env: Any, obs: Any, instruction: Array, age: Array, action: Array
    ) -> Array:
        return self.heads(env, obs, instruction, age, action)["parameters"]

    def value(self, env: Any, obs: Any) -> Array:
        return self.heads(env, obs)["value"]


def init_guide(networks: Networks, env: Any, key: Array) -> NetworkGuide:
    """Untrained networks for an environment."""
    shapes = jax.eval_shape(lambda env: env.features(env.observe(env.init(key), 0)), env)
    return NetworkGuide(_init(networks, key, shapes), networks)


def _init(networks: Networks, key: Array, shapes: Any) -> Any:
    def run(key: Array) -> Any:
        zero = jnp.int32(0)
        return networks.init(key, jax.tree.map(jnp.zeros_like, shapes), zero, zero, zero)

    return jax.jit(run)(key)
