"""Metrics for TensorBoard."""

from pathlib import Path
from typing import Any

from jaxrts.errors import InputError


class Board:
    """Writes each generation's metrics into the folder `tensorboard` of its run."""

    def __init__(self) -> None:
        try:
            from tensorboard.summary import Writer
        except ImportError as error:
            raise InputError(
                'TensorBoard is missing; in a clone, run: pip install ".[tensorboard]"'
            ) from error
        self._writer = Writer

    def __call__(self, folder: Path, metrics: dict[str, Any]) -> None:
        writer = self._writer(str(folder / "tensorboard"))
        for name, value in metrics.items():
            writer.add_scalar(name, value, metrics["generation"])
        writer.close()
