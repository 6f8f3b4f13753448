"""A peer's whole run, from images on disk to a saved model, inside the peer's process."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark.peers.trainer import Learner, Problem, load
from benchmark.recipe import Array, Recipe

# The share of the learning rate, by the share of the steps after the warm-up.
SCHEDULES: dict[str, Callable[[Array], Array]] = {
    "constant": np.ones_like,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: np.asarray(1 + np.cos(np.pi * done)) / 2,
}
SAMPLE_ROWS = 5000  # enough for the scaling's statistics


@dataclass(frozen=True)
class WholeRun:
    module: str
    precision: str
    recipe: Recipe
    epochs: int
    rows: int
    schedule: str
    warmup: float
    soft_clip: bool
    data: Path  # .npz of x, y, test_x and test_y
    out: Path

    def rates(self) -> Array:
        steps = self.epochs * (self.rows // self.recipe.batch)
        rising = int(self.warmup * steps)
        shares = [np.linspace(0, 1, rising + 1)[1:],
                  SCHEDULES[self.schedule](np.linspace(0, 1, steps - rising, endpoint=False))]
        return np.asarray(self.recipe.lr * np.concatenate(shares))

    def features(self, images: Array, sample: Array) -> Array:
        """Scales pixels as ffnn does, and clips them softly, a cache's worth of rows at a time."""
        mean, deviation = sample.mean(0, np.float32), np.sqrt(sample.var(0, np.float32).mean())
        x = np.empty(images.shape, np.float32)
        for first in range(0, len(x), 64):
            z = (images[first:first + 64] - mean) / deviation
            x[first:first + 64] = z / np.sqrt(1 + z * z / 9) if self.soft_clip else z
        return x

    def __call__(self) -> Iterator[float]:
        """Yields the monotonic clock's time once the model is saved, then its test accuracy."""
        data, rates = np.load(self.data), self.rates()
        images, labels = data["x"][:self.rows], data["y"][:self.rows].astype(np.int64)
        sample = images[:SAMPLE_ROWS]
        learner = load(self.module)(
            Problem(self.recipe, self.precision, self.features(images, sample), labels, rates))
        assert isinstance(learner, Learner)
        steps = 0
        while steps < len(rates):
            steps += learner.advance()
        np.savez(self.out, *learner.weights())
        yield time.monotonic()
        outputs = learner.predict(self.features(data["test_x"], sample))
        yield float(np.mean(outputs.argmax(1) == data["test_y"]))
