"""Times a peer's training steps, inside the peer's process."""

import math
import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from benchmark.peers.trainer import Problem, Trainer, load
from benchmark.recipe import Recipe

# A first repeat this far below the rate to beat is not followed by others.
HOPELESS = 0.6


@dataclass(frozen=True)
class Case:
    recipe: Recipe
    data: Path
    to_beat: float

    def problem(self, precision: str) -> Problem:
        with h5py.File(self.data) as file:
            x, y = file["x"][:], file["y"][:]
        targets = y if self.recipe.regression else y.astype(np.int64)
        return Problem(self.recipe, precision, x, targets)


def timed(trainer: Trainer, count: int) -> tuple[int, float]:
    """The steps and seconds of `count` advances."""
    began = time.perf_counter()
    steps = sum(trainer.advance() for _ in range(count))
    return steps, time.perf_counter() - began


@dataclass(frozen=True)
class Timing:
    module: str
    precision: str
    cases: list[Case]
    seconds: float
    repeats: int
    limit: float  # for each advance: beyond it, SIGALRM ends the process

    def __call__(self) -> Iterator[float]:
        make = load(self.module)
        for case in self.cases:
            yield self.best_gflops(make(case.problem(self.precision)), case)

    def best_gflops(self, trainer: Trainer, case: Case) -> float:
        signal.setitimer(signal.ITIMER_REAL, self.limit)
        trainer.advance()  # compiles, and touches the memory
        best, count, repeats = 0.0, 1, 0
        while repeats < self.repeats:
            signal.setitimer(signal.ITIMER_REAL, self.limit + 4 * self.seconds)
            steps, seconds = timed(trainer, count)
            if trainer.agree(seconds > self.seconds / 2):
                repeats += 1
                best = max(best, steps * case.recipe.step_flop / seconds / 1e9)
                if trainer.agree(best < HOPELESS * case.to_beat):
                    break
            count = trainer.agree(math.ceil(count * self.seconds / seconds))
        signal.setitimer(signal.ITIMER_REAL, 0)
        return best
