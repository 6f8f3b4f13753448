"""What each training feature, instruction set and layout costs."""

import csv
from dataclasses import replace

import numpy as np

from benchmark import datasets, peak, report, training
from benchmark.bench import Bench
from benchmark.datasets import Columns
from benchmark.recipe import Recipe
from benchmark.training import ONE_THREAD, TWO_RANKS, TWO_THREADS, Trial
from benchmark.workloads import MEDIUM, SMALL, TABULAR, WIDE

ACTIVATIONS = ("leaky-relu", "sigmoid", "tanh", "gelu", "silu")
NEWTON_SCHULZ_ITERATIONS = 5
SPARSE_EPOCHS, SPARSE_EPOCH_STEPS = 20, 1000


def weighted(rng: np.random.Generator) -> Columns:
    rows = datasets.epoch_rows(TABULAR)
    return {**datasets.noise(rng, TABULAR, rows), "weight": rng.uniform(0.5, 2, rows)}


def categorical(rng: np.random.Generator) -> Columns:
    """Ten numbers and two columns of categories."""
    rows = datasets.epoch_rows(TABULAR)
    columns = datasets.noise(rng, TABULAR, rows)
    return {"x": columns["x"][:, :10], "y": columns["y"],
            "few": rng.integers(8, size=rows), "many": rng.integers(40, size=rows)}


def sparse(rng: np.random.Generator) -> Columns:
    """Columns from dense to nearly empty, whose optimiser state decays towards denormals."""
    columns = datasets.noise(rng, SMALL, SMALL.batch * SPARSE_EPOCH_STEPS)
    x = columns["x"]
    x *= rng.random(x.shape, np.float32) < np.geomspace(1e-5, 1, x.shape[1])
    return columns


def print_feature_costs(bench: Bench) -> None:
    rates = training.rates(bench, {
        "relu": Trial(TABULAR),
        **{name: Trial(replace(TABULAR, activation=name)) for name in ACTIVATIONS},
        "dropout 0.1": Trial(TABULAR, options=["--dropout", 0.1]),
        "layer norm": Trial(TABULAR, options=["--layer-norm"]),
        "row weights": Trial(TABULAR, options=["--weight", "weight"],
                             data=datasets.hdf5(bench, "weighted", weighted)),
        "one-hot": Trial(TABULAR, data=datasets.hdf5(bench, "categorical", categorical),
                         options=["--features", "x,few,many", "--categorical", "few,many",
                                  "--target", "y"], expands_inputs=True),
        "16 bins": Trial(TABULAR, options=["--bins", 16], expands_inputs=True),
    })
    report.table(["On `tabular`, in fp32", "GFLOP/s", "Over plain ReLU (target)"],
                 [[name, report.figure(rate),
                   report.ratio(rate, rates["relu"], None if name == "relu" else 0.85)]
                  for name, rate in rates.items()])


def muon_flop(recipe: Recipe) -> int:
    """The Newton-Schulz products of one step, on every matrix but the output layer's."""
    shapes = (sorted(layer) for layer in recipe.layers[:-1])
    return NEWTON_SCHULZ_ITERATIONS * sum(4 * m * m * n + 2 * m**3 for m, n in shapes)


def muon(bench: Bench) -> list[list[str]]:
    rates = training.rates(bench, {name: Trial(TABULAR, optimizer=name)
                                   for name in ("adamw", "muon")})
    extra_nanoseconds = TABULAR.step_flop * (1 / rates["muon"] - 1 / rates["adamw"])
    return [["Muon's products on `tabular`, share of peak",
             report.share(muon_flop(TABULAR) / extra_nanoseconds,
                          peak.gflops(bench, peak.widest_fp32()), 0.6)]]


def sparse_drift(bench: Bench) -> list[list[str]]:
    trained = training.train(bench, datasets.hdf5(bench, "sparse", sparse),
                             [*training.plain_options(SMALL), "--epochs", SPARSE_EPOCHS])
    with (trained.folder / "metrics.csv").open() as file:
        epochs = np.diff([0, *(float(row["seconds"]) for row in csv.DictReader(file))])
    quarter = SPARSE_EPOCHS // 4
    return [[f"Step time on `small` with sparse inputs: the last quarter of "
             f"{trained.summary['step']:,} steps over the first",
             report.ratio(epochs[-quarter:].min(), epochs[:quarter].min())]]


def avx2(bench: Bench) -> list[list[str]]:
    isa = next((isa for isa in peak.available() if isa.name == "avx2"), None)
    if isa is None:
        return []
    rates = training.rates(bench, {recipe.name: Trial(recipe, options=["--isa", isa.name])
                                   for recipe in (TABULAR, MEDIUM)})
    limit = peak.gflops(bench, isa)
    return [[f"AVX2 on `{name}`, share of its own peak", report.share(rate, limit, 0.75)]
            for name, rate in rates.items()]


def layouts(bench: Bench) -> list[list[str]]:
    narrow_batch = replace(WIDE, batch=16)
    rates = training.rates(bench, {
        "1 thread": Trial(narrow_batch, layout=ONE_THREAD),
        "2 threads": Trial(narrow_batch, layout=TWO_THREADS),
        "2 ranks": Trial(TABULAR, layout=TWO_RANKS),
        "8 ranks": Trial(TABULAR, layout=replace(TWO_RANKS, ranks=8)),
    })
    return [["2 threads over 1, on `wide` at batch 16",
             report.ratio(rates["2 threads"], rates["1 thread"], 1.5)],
            ["8 ranks over 2, on `tabular` and 2 CPUs",
             report.ratio(rates["8 ranks"], rates["2 ranks"], 1 / 3)]]


def run(bench: Bench) -> None:
    print_feature_costs(bench)
    report.table(["Measure", "Value (target)"],
                 [*muon(bench), *sparse_drift(bench), *avx2(bench), *layouts(bench)])
