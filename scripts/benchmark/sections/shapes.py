"""Training speed on shapes that nobody tuned for."""

from benchmark import peak, report, training, workloads
from benchmark.bench import Bench
from benchmark.peers import launch, search
from benchmark.recipe import Recipe

COUNT = 12


def compare(bench: Bench, recipes: list[Recipe], precision: str) -> None:
    ours = training.rates(bench, {recipe: training.Trial(recipe, precision) for recipe in recipes})
    best: dict[Recipe, float] = {}
    winners: dict[Recipe, str] = {}
    for peer in launch.SINGLE_PROCESS:
        if precision in peer.precisions:
            for recipe, rate in search.rates(bench, peer, precision, recipes, best).items():
                if rate > best.get(recipe, 0):
                    best[recipe], winners[recipe] = rate, peer.name
    report.table(
        ["Sizes", "Batch", "Activation, loss", f"ffnn, {precision} GFLOP/s", "Best peer",
         "Ratio (target)"],
        [[recipe.shape, str(recipe.batch),
          f"{recipe.activation}, {'mse' if recipe.regression else 'cross-entropy'}",
          report.figure(ours[recipe]),
          f"{report.figure(best.get(recipe))} {winners.get(recipe, '')}",
          report.ratio(ours[recipe], best.get(recipe), least=1)] for recipe in recipes])


def run(bench: Bench) -> None:
    report.paragraph(f"Drawn from seed {bench.shape_seed}.")
    for precision in peak.native_precisions():
        compare(bench, workloads.drawn(bench.shape_seed, COUNT), precision)
