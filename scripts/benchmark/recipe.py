"""A network and the way to train it, in terms that ffnn and every peer share."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Recipe:
    """AdamW, on the mean squared error for regression and on the cross-entropy otherwise."""

    name: str
    sizes: tuple[int, ...]  # inputs, hidden widths, outputs
    batch: int
    activation: str = "relu"
    regression: bool = False
    dropout: float = 0.0
    label_smoothing: float = 0.0
    lr: float = 1e-3
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0.0

    @property
    def layers(self) -> list[tuple[int, int]]:
        """Inputs and outputs of each weight matrix."""
        return list(pairwise(self.sizes))

    @property
    def row_flop(self) -> int:
        """6 FLOP per weight, and 4 in the first layer, whose inputs need no gradient."""
        first, *rest = (inputs * outputs for inputs, outputs in self.layers)
        return 4 * first + 6 * sum(rest)

    @property
    def step_flop(self) -> int:
        return self.row_flop * self.batch

    @property
    def shape(self) -> str:
        return "-".join(map(str, self.sizes))


def shuffled_batches(rng: np.random.Generator, rows: int, batch: int) -> Array:
    """One epoch's row numbers, as [step, row of the batch]."""
    return rng.permutation(rows)[: rows - rows % batch].reshape(-1, batch)
