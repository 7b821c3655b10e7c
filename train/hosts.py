"""Placing arrays on the devices of one host or of many, and agreeing between the hosts."""

from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxrts.errors import InputError

AXIS = "devices"


def join(coordinator: str | None, processes: int | None, process_id: int | None) -> None:
    """Starts `jax.distributed`. With no arguments it reads them from Slurm or the TPU pod."""
    given = [value is not None for value in (coordinator, processes, process_id)]
    if any(given) and not all(given):
        raise InputError("give all of coordinator, processes and process_id, or none")
    try:
        if coordinator is None:
            jax.distributed.initialize()
        else:
            jax.distributed.initialize(
                coordinator,
                processes,
                process_id,
                coordinator_bind_address=coordinator,
                cluster_detection_method="deactivate",
            )
    except ValueError as error:
        raise InputError(f"cannot join the other hosts: {error}") from error


def is_writer() -> bool:
    return jax.process_index() == 0


def from_writer(number: int) -> int:
    """The writer's number, on every host. It waits for them all."""
    if jax.process_count() == 1:
        return number
    return int(multihost_utils.broadcast_one_to_all(np.int32(number)))


def make_mesh(groups: int) -> Mesh:
    """As many devices as divide the groups evenly. With several hosts, that must be all."""
    devices = jax.devices()
    count = max(n for n in range(1, len(devices) + 1) if groups % n == 0)
    if jax.process_count() > 1 and count < len(devices):
        raise InputError(f"{groups} groups cannot be shared evenly by {len(devices)} devices")
    return Mesh(np.array(devices[:count]), (AXIS,))


def place(mesh: Mesh, tree: Any, *, split: bool = False) -> Any:
    """Arrays that every host has whole, copied to each device or `split` along their first axis."""
    sharding = NamedSharding(mesh, P(AXIS) if split else P())

    def put(leaf: Any) -> jax.Array:
        if getattr(leaf, "sharding", None) == sharding:
            return leaf
        whole = np.asarray(leaf)
        return jax.make_array_from_callback(whole.shape, sharding, lambda part: whole[part])

    return jax.tree.map(put, tree)


def fetch(tree: Any) -> Any:
    """Whole NumPy arrays. Every host must call it."""

    def whole(leaf: Any) -> np.ndarray:
        if isinstance(leaf, jax.Array) and not (
            leaf.is_fully_addressable or leaf.is_fully_replicated
        ):
            return multihost_utils.process_allgather(leaf, tiled=True)
        return np.array(leaf)

    return jax.tree.map(whole, tree)
