"""Prediction with many networks: from C, from the command line and from Python."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark import mixed, report, training
from benchmark.bench import CPUS, Bench, BenchmarkError, pinned, wall_time
from benchmark.memory import MemoryMeter
from benchmark.peers import launch
from benchmark.peers.in_python import PredictStored
from benchmark.sections import library, python

FEW_ROWS, MANY_ROWS = 4_700, 150_000
CALL_ROWS = (1, 6, 40, FEW_ROWS)
THREAD_COUNTS = (1, 2)
MODELS = ((10, ""), (23, "--hidden 90,50,30 --activation silu --bins 40"))


@dataclass(frozen=True)
class Subject:
    """A model of `count` networks, its export, and a model of one such network."""

    count: int
    whole: Path
    exported: Path
    lone: Path


def train(bench: Bench, count: int, options: str) -> Subject:
    data = mixed.table(bench, 1_900)
    brief = [*mixed.OPTIONS, *options.split(), "--trials", "off", "--epochs", 5]
    whole = training.train(bench, data, [*brief, "--folds", count], name="whole")
    lone = training.train(bench, data, brief, name="lone")
    report.paragraph(f"{count} networks of {'-'.join(map(str, lone.sizes()))}:")
    return Subject(count, whole.folder / "model.h5",
                   library.export(bench, whole.folder / "model.h5"), lone.folder / "model.h5")


def from_c(bench: Bench, subject: Subject, rows: int, threads: int) -> list[str]:
    x = mixed.as_array(mixed.inputs(np.random.default_rng(0), rows * max(1, 50 // rows)))
    (ours, y), (apart, _), (theirs, onnx_y) = (
        library.timed_calls(bench, program, model, x, 1, chunk=rows, threads=threads,
                            seconds=bench.seconds)
        for program, model in ((library.ffnn_caller(bench), subject.whole),
                               (library.ffnn_caller(bench, subject.count), subject.lone),
                               (library.onnx_caller(bench), subject.exported)))
    if np.abs(y - onnx_y).max() > library.AGREEMENT * np.abs(y).max():
        raise BenchmarkError(f"libffnn and ONNX Runtime disagree on {subject.whole}")
    return [f"{rows:,}", str(threads),
            *(report.figure(1e6 * seconds / len(x)) for seconds in (ours, apart, theirs))]


def from_programs(bench: Bench, subject: Subject, rows: int, threads: int) -> list[str]:
    meter, out = MemoryMeter(bench), bench.scratch / "predictions.h5"

    def seconds(program: str, model: Path, *options: object) -> str:
        return report.figure(bench.best_time(lambda: wall_time(
            [*pinned(CPUS[:threads]), *meter.wrapper, bench.program(program), model,
             mixed.table(bench, rows), *options])))

    return [f"{rows:,}", str(threads), seconds("ffnn_predict", subject.whole, "-o", out),
            seconds("ffnn_predict", subject.whole, "-o", out, "--std"),
            seconds("ffnn_eval", subject.whole), seconds("ffnn_predict", subject.lone, "-o", out),
            f"{max(meter.megabytes()):.0f}"]


def from_python(bench: Bench, subject: Subject, threads: int) -> list[list[str]]:
    ours, theirs = (launch.results(bench, python.PEER, launch.Setting(CPUS[:threads], {}),
                                   PredictStored(bench.build, model, CALL_ROWS, bench.repeats))
                    for model in (subject.whole, subject.exported))
    return [[f"{rows:,}", str(threads), *(report.figure(1e6 * seconds / rows) for seconds in both)]
            for rows, *both in zip(CALL_ROWS, ours, theirs)]


def run(bench: Bench) -> None:
    for count, options in MODELS:
        subject = train(bench, count, options)
        report.table(["Rows in a call from C", "Threads", "libffnn, µs a row",
                      f"{count} models of one network", "ONNX Runtime"],
                     [from_c(bench, subject, rows, threads)
                      for threads in THREAD_COUNTS for rows in CALL_ROWS])
        report.table(["Rows in a call from Python", "Threads", "`ffnn.load`, µs a row",
                      "ONNX Runtime"],
                     [row for threads in THREAD_COUNTS
                      for row in from_python(bench, subject, threads)])
        report.table(["Rows in a file", "Threads", "`ffnn_predict`, s", "With `--std`",
                      "`ffnn_eval`", "`ffnn_predict` with one network", "Peak MB"],
                     [from_programs(bench, subject, rows, threads)
                      for threads in THREAD_COUNTS for rows in (FEW_ROWS, MANY_ROWS)])
