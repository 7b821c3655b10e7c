"""The coach, the executor and the value head, in Flax."""

from jaxrts.nets.guide import NetworkGuide, init_guide
from jaxrts.nets.networks import NetworkConfig, Networks

__all__ = ["NetworkConfig", "NetworkGuide", "Networks", "init_guide"]
