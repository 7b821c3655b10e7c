"""Grids of training runs, matches or benchmarks. docs/experiments.md describes the file."""

from jaxrts.train.experiments.sweep.running import sweep
from jaxrts.train.experiments.sweep.summary import summarise

__all__ = ["summarise", "sweep"]
