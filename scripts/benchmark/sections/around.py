"""Everything around the training step: start-up, prediction, importance, conversion and memory."""

import json
import math
import sys
from pathlib import Path

from benchmark import datasets, report, training
from benchmark.bench import CPUS, Bench, BenchmarkError, Command, execute, wall_time
from benchmark.memory import MB, MemoryMeter
from benchmark.peers import launch
from benchmark.recipe import Recipe

PIPELINE = (sys.executable, "-m", "benchmark.peers.pipeline")
MILLION = 1_000_000
FORMS = {"CSV": (datasets.labelled_csv, "csv"), "HDF5": (datasets.labelled_hdf5, "h5")}

CLASSIFIER = Recipe("classifier", (datasets.CSV_FEATURES, 256, 256, 256, 2), 256)
LARGE = Recipe("large", (99, 256, 256, 256, 2), 256)
LARGE_ROWS = 5 * MILLION  # 2 GB of float32, with the label
RANKS, ALLOWANCE_MB = 4, 150


def peer_time(bench: Bench, *job: object) -> float:
    env = launch.environment(bench, len(CPUS))
    return bench.best_time(lambda: wall_time([*PIPELINE, *job], env))


def comparison(title: str, ours: float, theirs: float, target: float) -> list[str]:
    return [title, report.figure(ours), report.figure(theirs), report.ratio(theirs, ours, target)]


def start_up(bench: Bench) -> list[str]:
    data = datasets.labelled_csv(bench, 150)
    return comparison(
        "One epoch on 150 rows, beside `import torch`",
        bench.best_time(
            lambda: training.train(bench, data, ["--target", "y", "--epochs", 1]).seconds),
        bench.best_time(lambda: wall_time([sys.executable, "-c", "import torch"])), 10)


def check_agreement(ours: Command, theirs: Command) -> None:
    """Times compare only if both programs compute the same thing."""
    losses = [json.loads(execute(command))["log_loss"] for command in (ours, theirs)]
    if not math.isclose(*losses, rel_tol=1e-4):
        raise BenchmarkError(f"ffnn_eval and its peer disagree on the log loss: {losses}")


def classifier(bench: Bench, data: Path) -> Path:
    options = [*training.plain_options(CLASSIFIER), "--target", "y", "--epochs", 1]
    return training.train(bench, data, options).folder / "model.h5"


def importance(bench: Bench) -> list[str]:
    """Both shuffle every input of the same rows as often, and must find the same rises."""
    rows, shuffles = 50_000, 1
    data = datasets.labelled_hdf5(bench, rows)
    model = classifier(bench, data)
    ours: Command = [bench.program("ffnn_eval"), model, data, "--json", "--importance",
                     "--split-blocks", "--importance-rows", rows * shuffles]
    theirs: Command = [sys.executable, "-m", "benchmark.peers.importance", model, data, shuffles]
    env = launch.environment(bench, len(CPUS))
    found = {one["name"]: one for one in json.loads(execute(ours))["importance"]["inputs"]}
    for i, rise in enumerate(json.loads(execute(theirs, env))):
        if abs(rise - found[f"x[{i}]"]["rise"]) > 6 * found[f"x[{i}]"]["standard_error"]:
            raise BenchmarkError(f"ffnn_eval and its peer disagree on the importance of x[{i}]")
    return comparison(f"`ffnn_eval --importance`, {len(found)} inputs of {rows:,} rows",
                      bench.best_time(lambda: wall_time(ours)),
                      bench.best_time(lambda: wall_time(theirs, env)), 2)


def prediction(bench: Bench, form: str) -> list[list[str]]:
    """`form` is that of the input and of the output."""
    table, suffix = FORMS[form]
    model = classifier(bench, table(bench, 10_000))
    out = bench.scratch / f"predictions.{suffix}"

    def our_time(program: str, *arguments: object) -> float:
        return bench.best_time(lambda: wall_time([bench.program(program), model, *arguments]))

    check_agreement([bench.program("ffnn_eval"), model, table(bench, 100), "--json"],
                    [*PIPELINE, "eval", model, table(bench, 100)])
    lines = []
    for rows in (100, MILLION):
        data, what = table(bench, rows), f"{rows:,} rows of {form}"
        lines += [comparison(f"`ffnn_predict`, {what}", our_time("ffnn_predict", data, "-o", out),
                             peer_time(bench, "predict", model, data, out), 2),
                  comparison(f"`ffnn_eval`, {what}", our_time("ffnn_eval", data, "--json"),
                             peer_time(bench, "eval", model, data), 2)]
    return lines


def conversion(bench: Bench, data: Path) -> tuple[float, float]:
    """ffnn_prepare's seconds and peak megabytes."""
    meter = MemoryMeter(bench)
    seconds = bench.best_time(lambda: wall_time(
        [*meter.wrapper, bench.program("ffnn_prepare"), data, "--target", "y",
         "-o", bench.empty_folder("converted") / "data.h5"]))
    return seconds, max(meter.megabytes())


def outside_steps(bench: Bench) -> list[str]:
    trained = training.train(bench, datasets.fashion(bench, "train"), [])
    steps = sum(trained.summary["seconds"][part] for part in ("compute", "allreduce", "waiting"))
    return [f"Share of the default Fashion-MNIST run ({trained.seconds:.1f} s) outside the steps",
            report.share(trained.seconds - steps, trained.seconds, most=0.15)]


def rank_memory(bench: Bench) -> list[str]:
    data, meter = datasets.for_recipe(bench, LARGE, LARGE_ROWS), MemoryMeter(bench)
    training.train(bench, data, [], training.Layout(ranks=RANKS), steps=10, wrapper=meter.wrapper)
    size, peaks = data.stat().st_size / MB, meter.megabytes()
    if len(peaks) != RANKS:
        raise BenchmarkError(f"only {len(peaks)} of {RANKS} ranks reported their memory")
    return [f"Peak MB of the largest of {RANKS} ranks on {size:,.0f} MB of float32 "
            f"({', '.join(map(report.figure, peaks))})",
            report.judged(max(peaks), most=size / RANKS + ALLOWANCE_MB, style=".0f")]


def run(bench: Bench) -> None:
    csv = datasets.labelled_csv(bench, MILLION)
    seconds, memory = conversion(bench, csv)
    report.table(["Whole process", "ffnn, s", "Peer, s", "Times faster (target)"], [
        start_up(bench), *prediction(bench, "CSV"), *prediction(bench, "HDF5"), importance(bench),
        comparison(f"`ffnn_prepare`, {MILLION:,} x {datasets.CSV_FEATURES + 1} CSV", seconds,
                   peer_time(bench, "prepare", csv, bench.scratch / "converted.h5"), 2)])

    long_seconds, long_memory = conversion(bench, datasets.labelled_csv(bench, 10 * MILLION))
    report.table(["Measure", "Value (target)"], [
        [f"`ffnn_prepare` on ten times the rows: time ({long_seconds:.1f} s over {seconds:.1f} s)",
         report.ratio(long_seconds, seconds)],
        [f"The same: peak memory ({long_memory:.0f} MB over {memory:.0f} MB)",
         report.ratio(long_memory, memory)],
        outside_steps(bench), rank_memory(bench)])
