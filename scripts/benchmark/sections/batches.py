"""Training speed at batches that are not a multiple of 64."""

import math
from dataclasses import replace

from benchmark import datasets, peak, report, training
from benchmark.bench import Bench
from benchmark.recipe import Recipe
from benchmark.training import Trial
from benchmark.workloads import TABULAR

NETWORKS = (TABULAR, Recipe("deep", (28, 300, 300, 300, 300, 300, 2), 0, "tanh"))
# Round numbers, and the worst cases: one row more than a multiple of 16.
BATCHES = (16, 17, 24, 32, 33, 50, 65, 81, 100, 129, 200, 257, 300, 500, 1000)
WHOLE = 64
LEAST = 0.88


def next_whole(batch: int) -> int:
    return WHOLE * math.ceil(batch / WHOLE)


def column(bench: Bench, network: Recipe, precision: str) -> list[str]:
    data = datasets.for_recipe(bench, replace(network, batch=max(BATCHES)))
    sizes = sorted({*BATCHES, *map(next_whole, BATCHES)})
    rates = training.rates(bench, {batch: Trial(replace(network, batch=batch), precision, data=data)
                                   for batch in sizes})
    step = {batch: batch / rate for batch, rate in rates.items()}
    per_row = (step[4 * WHOLE] - step[WHOLE]) / (3 * WHOLE)
    fixed = max(0, step[WHOLE] - WHOLE * per_row)

    def cell(batch: int) -> str:
        whole = next_whole(batch)
        expected = fixed + (step[whole] - fixed) * batch / whole
        return f"{report.figure(rates[batch])}: {report.ratio(expected, step[batch], LEAST)}"

    return [cell(batch) for batch in BATCHES]


def run(bench: Bench) -> None:
    report.paragraph(
        "Each cell has the GFLOP/s, and that over the rate at the next multiple of 64, allowing "
        "for the update: the part of a step that does not grow from a batch of 64 to one of 256.")
    columns = {f"{network.shape}, {precision}": column(bench, network, precision)
               for network in NETWORKS for precision in peak.native_precisions()}
    report.table(["Batch", *columns], zip(map(str, BATCHES), *columns.values()))
