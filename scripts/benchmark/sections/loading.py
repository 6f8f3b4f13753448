"""Training on more rows than memory holds, and the bytes that many ranks read to start."""

import contextlib
import csv
import json
import os
import signal
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from benchmark import datasets, report
from benchmark.bench import CPUS, Bench, BenchmarkError, Command, execute, start
from benchmark.memory import MemoryMeter
from benchmark.training import Layout, Run, train

LIMIT = 200e6
STREAMS = ["--memory", f"{LIMIT / 1e6:.0f}M"]
LARGE_SHAPE = (5_000_000, 100)
# A small network leaves the least time in which to read ahead.
OPTIONS = ["--trials", "off", "--hidden", "128,128", "--bins", 0, "--epochs", 2]

MANY_RANKS = 64
MIXED_ROWS, MIXED_COLUMNS = 4_000_000, 28
SHORT_TRIALS = ["--try", "--lr 0.01", "--try", "--lr 0.003", "--hidden", 8, "--bins", 0,
                "--epochs", 1]
# The kernel adds what a process read to its parent's count, once it has ended.
COUNT_READS = ["sh", "-c", '"$@"; code=$?; head -n 1 /proc/$$/io >> "$0"; exit $code']


def table(bench: Bench, name: str, rows: int, columns: int, has_text: bool = False) -> Path:
    def write(path: Path) -> None:
        rng = np.random.default_rng(rows)
        towns = np.array([f"town {i}" for i in range(50)], object)
        with h5py.File(path, "w") as file:
            x = file.create_dataset("x", (rows, columns), "f4")
            y = file.create_dataset("y", (rows,), "i8")
            for first in range(0, rows, 100_000):
                part = rng.standard_normal((100_000, columns), np.float32)
                x[first:first + len(part)] = part
                y[first:first + len(part)] = part[:, 0] * part[:, 1] + part[:, 2] > 0
            if has_text:
                file.create_dataset("town", data=rng.choice(towns, rows), dtype=h5py.string_dtype())

    return datasets.cached(bench, name, write)


@dataclass(frozen=True)
class Outcome:
    seconds: float
    epoch_seconds: float  # of the last, with its validation and any waiting for rows
    megabytes: float  # the greatest peak of any rank
    weights: bytes


def weights_of(folder: Path) -> bytes:
    with h5py.File(folder / "model.h5") as file:
        return b"".join(array[()].tobytes() for layer in file["layers"].values()
                        for array in layer.values())


def outcome_of(run: Run, meter: MemoryMeter) -> Outcome:
    with open(run.folder / "metrics.csv") as file:
        times = [float(row["seconds"]) for row in csv.DictReader(file)]
    return Outcome(run.seconds, times[-1] - times[-2], max(meter.megabytes()),
                   weights_of(run.folder))


def measure(bench: Bench, data: Path, more: Command, layout: Layout) -> Outcome:
    meter = MemoryMeter(bench)
    return outcome_of(train(bench, data, [*OPTIONS, *more], layout, wrapper=meter.wrapper), meter)


@contextlib.contextmanager
def evicting(folder: Path) -> Iterator[None]:
    """Keeps a run's cache out of the system's, as it would be on a machine that is truly small."""
    is_over, has_evicted = threading.Event(), threading.Event()

    def evict() -> None:
        while not is_over.wait(0.2):
            for path in folder.glob("cache/rows-*.ffnn"):
                with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                    has_evicted.set()

    thread = threading.Thread(target=evict)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
    if not has_evicted.is_set():
        raise BenchmarkError(f"the run in {folder} had no cache file to evict")


def across_a_kill(bench: Bench, data: Path) -> tuple[Outcome, float]:
    """Kills a run once it has saved some steps. Also gives the second job's seconds of loading."""
    folder, meter = bench.empty_folder("killed"), MemoryMeter(bench)
    command = [bench.program("ffnn_train"), data, *OPTIONS, *STREAMS, "--checkpoint-every", 1000,
               "--quiet", "--out", folder]
    with start(command) as process:
        while process.poll() is None and not (folder / "checkpoint.prev.h5").exists():
            time.sleep(0.01)
        process.kill()
    if process.returncode != -signal.SIGKILL:
        raise BenchmarkError(f"the run in {folder} ended before it could be killed")
    began = time.monotonic()
    execute([*command, "--dry-run"])
    planning = time.monotonic() - began
    execute([*meter.wrapper, *command])
    run = Run(folder, time.monotonic() - began, json.loads((folder / "summary.json").read_text()))
    return outcome_of(run, meter), planning


def compared(name: str, streamed: Outcome, resident: Outcome, is_timed: bool = True) -> list[str]:
    speeds = [report.share(resident.epoch_seconds, streamed.epoch_seconds, 0.8),
              report.share(resident.seconds, streamed.seconds, 0.8)]
    return [name, report.judged(streamed.megabytes, most=LIMIT / 1e6, style=".0f"),
            f"{resident.megabytes:.0f}",
            "yes" if streamed.weights == resident.weights else "**no**",
            *(speeds if is_timed else [report.UNMEASURED] * 2)]


def streaming(bench: Bench) -> None:
    data = table(bench, "large.h5", *LARGE_SHAPE)
    alone, three = Layout(CPUS[:2]), Layout(CPUS[:3], ranks=3)
    resident = measure(bench, data, [], alone)
    rows = [compared("1 rank", measure(bench, data, STREAMS, alone), resident)]
    with evicting(bench.scratch / "run"):
        rows.append(compared("1 rank, from the disk itself", measure(bench, data, STREAMS, alone),
                             resident))
    killed, planning = across_a_kill(bench, data)
    rows.append(compared("1 rank, killed and run again", killed, resident, is_timed=False))
    rows.append(compared("3 ranks", measure(bench, data, STREAMS, three),
                         measure(bench, data, [], three)))
    report.paragraph(f"{data.stat().st_size / 1e9:.1f} GB of rows with `{' '.join(STREAMS)}`, "
                     f"beside the same run in memory, which took {resident.seconds:.1f} s. After "
                     f"the kill, a job had its plan in {planning:.2f} s.")
    report.table(["Run", "Peak MB (target)", "In memory, MB", "Same bits", "Speed of an epoch",
                  "Speed of the whole run"], rows)


def bytes_read(bench: Bench) -> None:
    files = [table(bench, "mixed.h5", MIXED_ROWS, MIXED_COLUMNS, True),
             table(bench, "mixed-validation.h5", MIXED_ROWS // 10, MIXED_COLUMNS, True)]
    size = sum(path.stat().st_size for path in files)
    rows = []
    for ranks in 1, MANY_RANKS:
        log = bench.empty_folder("reads") / "bytes"
        train(bench, files[0], ["--features", "x,town", "--target", "y", "--validation-data",
                                files[1], *SHORT_TRIALS],
              Layout(ranks=ranks), steps=1, wrapper=[*COUNT_READS, log])
        counts = [int(line.split()[1]) for line in log.read_text().splitlines()]
        if len(counts) != ranks:
            raise BenchmarkError(f"{len(counts)} of {ranks} ranks said what they read")
        rows.append([str(ranks), report.figure(sum(counts) / 1e6),
                     report.ratio(sum(counts), size, most=2.5)])
    report.paragraph(f"All that the ranks read, of any file, up to the first step and with trials. "
                     f"The data has a column of text and a validation file, {size / 1e6:.0f} MB in "
                     f"all.")
    report.table(["Ranks", "MB read", "Times the files' size (target)"], rows)


def run(bench: Bench) -> None:
    streaming(bench)
    bytes_read(bench)
