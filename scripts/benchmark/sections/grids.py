"""Reading a compressed netCDF grid as rows, beside xarray's `stack`."""

import importlib.metadata
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np

from benchmark import datasets, report
from benchmark.bench import Bench, BenchmarkError, Command, execute
from benchmark.memory import MemoryMeter

DIMENSIONS = ("time", "lat", "lon")
MAP = (180, 360)
VARIABLES = ("u", "v", "t", "q", "out")
TIMES = (60, 600)
CHUNKS = {"maps": lambda times: (1, *MAP), "series": lambda times: (times, 20, 20)}


@dataclass(frozen=True)
class Reading:
    seconds: float
    megabytes: float
    rows: int
    total: float


def grid(bench: Bench, times: int, chunking: str) -> Path:
    """Smooth float32 fields with noise on them, and a fill value on land."""
    def write(path: Path) -> None:
        rng = np.random.default_rng(0)
        waves = np.outer(np.sin(np.linspace(0, 3, MAP[0])), np.sin(np.linspace(0, 19, MAP[1])))
        with netCDF4.Dataset(path, "w") as file:
            for name, length in zip(DIMENSIONS, (times, *MAP)):
                file.createDimension(name, length)
            for name in VARIABLES:
                values = rng.standard_normal((times, *MAP), np.float32) + np.float32(280)
                values += 10 * waves
                values[:, waves > 0.5] = 1e20
                file.createVariable(name, "f4", DIMENSIONS, zlib=True, fill_value=1e20,
                                    chunksizes=CHUNKS[chunking](times))[:] = values

    return datasets.cached(bench, f"grid-{times}-{chunking}.nc", write)


def measure(bench: Bench, command: Command) -> Reading:
    meter = MemoryMeter(bench)
    printed: list[str] = []

    def timed() -> float:
        printed[:] = execute([*meter.wrapper, *command]).split()
        return float(printed[0])

    return Reading(bench.best_time(timed), max(meter.megabytes()), int(printed[1]),
                   float(printed[2]))


def compare(bench: Bench, times: int, chunking: str) -> list[str]:
    path = grid(bench, times, chunking)
    ours = measure(bench, [bench.program("read_rows"), path, VARIABLES[-1], *DIMENSIONS])
    theirs = measure(bench, [sys.executable, "-m", "benchmark.peers.xarray_stack", path,
                             *DIMENSIONS])
    if ours.rows != theirs.rows or not math.isclose(ours.total, theirs.total, rel_tol=1e-9):
        raise BenchmarkError(f"ffnn and xarray read {path} differently: {ours}, {theirs}")
    return [f"{ours.rows:,}", chunking, report.figure(ours.seconds), report.figure(theirs.seconds),
            report.ratio(theirs.seconds, ours.seconds, 2), report.figure(ours.megabytes),
            report.figure(theirs.megabytes)]


def run(bench: Bench) -> None:
    execute(["cmake", "--build", bench.build, "--target", "read_rows"])
    report.paragraph(f"xarray {importlib.metadata.version('xarray')}.")
    report.table(["Rows", "Chunks", "ffnn, s", "xarray, s", "Times faster (target)", "ffnn, MB",
                  "xarray, MB"],
                 [compare(bench, times, chunking) for chunking in CHUNKS for times in TIMES])
