"""Running ffnn_train, and measuring the rate of its steps."""

import json
import math
import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import h5py

from benchmark import datasets
from benchmark.bench import CPUS, Bench, BenchmarkError, Command, pinned, wall_time
from benchmark.recipe import Recipe

Key = TypeVar("Key", bound=Hashable)

# Turns a pause into exit code 0, for on any other mpirun kills the ranks that are still exiting.
EXPECT_PAUSE = ["sh", "-c", '"$@"; test $? = 75', "sh"]
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
PILOT_FLOP = 2e9
LEAST_STEPS = 3


@dataclass(frozen=True)
class Layout:
    cpus: Sequence[int] = tuple(CPUS)
    ranks: int = 1

    def launcher(self) -> list[object]:
        if self.ranks == 1:
            return [*pinned(self.cpus)]
        # The count of slots tells Open MPI whether waiting ranks must yield their CPU.
        return [*pinned(self.cpus), "mpirun", "--host", f"localhost:{len(self.cpus)}",
                "--oversubscribe", "--bind-to", "none", "-n", self.ranks]


ONE_THREAD = Layout(CPUS[:1])
TWO_THREADS = Layout(CPUS[:2])
TWO_RANKS = Layout(CPUS[:2], ranks=2)


@dataclass(frozen=True)
class Run:
    folder: Path
    seconds: float  # from process start to exit
    summary: dict[str, Any]

    def settings(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "settings.json").read_text()))

    def sizes(self) -> tuple[int, ...]:
        """The widths of the network as built, with one-hot columns and bins expanded."""
        with h5py.File(self.folder / "checkpoint.h5") as file:
            shapes = [file[f"layers/{i}/weight"].shape for i in range(len(file["layers"]))]
        return (shapes[0][1], *(outputs for outputs, _ in shapes))

    def has_embeddings(self) -> bool:
        with h5py.File(self.folder / "checkpoint.h5") as file:
            return "layers/0/embeddings" in file


def train(bench: Bench, data: Path, options: Command, layout: Layout = Layout(), *,
          steps: int | None = None, wrapper: Command = (), name: str = "run") -> Run:
    """Trains afresh, to the end or for `steps`. Each rank runs under `wrapper`."""
    folder = bench.empty_folder(name)
    command = [*wrapper, bench.program("ffnn_train"), data, *options, "--quiet", "--out", folder]
    if steps is not None:
        command = [*EXPECT_PAUSE, *command, "--stop-after", steps]
    seconds = wall_time([*layout.launcher(), *command], AS_ROOT if os.geteuid() == 0 else {})
    return Run(folder, seconds, json.loads((folder / "summary.json").read_text()))


def network_options(recipe: Recipe) -> list[object]:
    return ["--hidden", ",".join(map(str, recipe.sizes[1:-1])) or "none",
            "--activation", recipe.activation, "--batch-size", recipe.batch,
            "--task", "regression" if recipe.regression else "classification"]


def plain_options(recipe: Recipe, optimizer: str = "adamw") -> list[object]:
    """The step that the peers take, with nothing added."""
    return ["--preset", "plain", "--optimizer", optimizer, "--lr", recipe.lr,
            *network_options(recipe)]


@dataclass(frozen=True)
class Trial:
    """One way to run the steps of a recipe."""

    recipe: Recipe
    precision: str = "fp32"
    layout: Layout = Layout()
    optimizer: str = "adamw"
    options: Command = ()
    data: Path | None = None  # in place of the recipe's own
    expands_inputs: bool = False

    def gflops(self, bench: Bench, steps: int) -> float:
        data = self.data or datasets.for_recipe(bench, self.recipe)
        options = [*plain_options(self.recipe, self.optimizer), *self.options,
                   "--precision", self.precision, "--epochs", steps + 1]
        run = train(bench, data, options, self.layout, steps=steps)
        built = replace(self.recipe, sizes=run.sizes())
        if (built != self.recipe) != self.expands_inputs:
            raise BenchmarkError(f"{self} made the network {built.shape}")
        return float(run.summary["samples_per_second"]) * built.row_flop / 1e9


def rates(bench: Bench, trials: Mapping[Key, Trial]) -> dict[Key, float]:
    """Each trial's best GFLOP/s. They take turns, so that a slow spell is shared among them."""
    def steps_for(trial: Trial, flop: float) -> int:
        return math.ceil(flop / trial.recipe.step_flop)

    pilots = {key: trial.gflops(bench, steps_for(trial, PILOT_FLOP))
              for key, trial in trials.items()}
    best = dict.fromkeys(trials, 0.0)
    for _ in range(bench.repeats):
        for key, trial in trials.items():
            steps = steps_for(trial, max(pilots[key], best[key]) * 1e9 * bench.seconds)
            best[key] = max(best[key], trial.gflops(bench, max(steps, LEAST_STEPS)))
    return best
