"""What every peer's trainer offers to the benchmark."""

import importlib
from abc import ABC, abstractmethod
from dataclasses import dataclass

from benchmark.recipe import Array, Recipe


@dataclass(frozen=True)
class Problem:
    recipe: Recipe
    precision: str
    x: Array  # float32 [row, input]
    y: Array  # float32 [row, output] for regression, otherwise class numbers
    rates: Array | None = None  # each step's learning rate, unless it is constant


class Trainer(ABC):
    @abstractmethod
    def __init__(self, problem: Problem) -> None:
        """Sets up the network and its optimiser."""

    @abstractmethod
    def advance(self) -> int:
        """Finishes the least amount of training that runs at full speed, and returns its steps."""

    def agree(self, count: int) -> int:
        """The first rank's `count`."""
        return count


class Learner(Trainer):
    """A trainer that follows the whole of a recipe, and whose model can be saved and scored."""

    @abstractmethod
    def weights(self) -> list[Array]:
        """Every weight matrix and bias."""

    @abstractmethod
    def predict(self, x: Array) -> Array:
        """Outputs as [row, output]."""


def load(module: str) -> type[Trainer]:
    """Imports one peer, so that a process holds the libraries and thread pools of no other."""
    trainer: type[Trainer] = importlib.import_module(f"benchmark.peers.{module}").TRAINER
    return trainer
