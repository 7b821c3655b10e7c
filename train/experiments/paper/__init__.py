"""The paper's four experiments, on scripted demonstrations."""

from jaxrts.train.experiments.paper.protocol import PROTOCOLS, Protocol, projection
from jaxrts.train.experiments.paper.running import reproduce

__all__ = ["PROTOCOLS", "Protocol", "projection", "reproduce"]
