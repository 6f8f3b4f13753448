"""Training speed on the five standard workloads."""

from collections.abc import Callable, Sequence

from benchmark import peak, report, training
from benchmark.bench import CPUS, Bench
from benchmark.peers import launch, search
from benchmark.recipe import Recipe
from benchmark.training import ONE_THREAD, TWO_RANKS, TWO_THREADS, Layout, Trial
from benchmark.workloads import STANDARD

PRECISIONS = ("fp32", "bf16")
FFNN, RANKS, THREADS = "ffnn", "ffnn, 2 ranks x 1 thread", "ffnn, 1 rank x 2 threads"
ALONE = "ffnn, 1 thread"

Rates = dict[tuple[str, str], dict[Recipe, float]]  # by contender and precision


def ffnn_rates(bench: Bench) -> Rates:
    layouts = {(name, precision): layout for precision in PRECISIONS
               for name, layout in ((FFNN, Layout()), (RANKS, TWO_RANKS))}
    layouts[ALONE, "fp32"] = ONE_THREAD
    if len(CPUS) > 2:
        layouts[THREADS, "fp32"] = TWO_THREADS
    report.note("ffnn")
    found = training.rates(bench, {(key, recipe): Trial(recipe, key[1], layout)
                                   for recipe in STANDARD for key, layout in layouts.items()})
    return {key: {recipe: found[key, recipe] for recipe in STANDARD} for key in layouts}


def print_ratios(rates: Rates, peaks: dict[str, float]) -> None:
    Rate = Callable[[Recipe], float | None]

    def best(names: Sequence[str], precisions: Sequence[str] = PRECISIONS) -> Rate:
        return lambda recipe: max((found[recipe] for (name, precision), found in rates.items()
                                   if name in names and precision in precisions
                                   and recipe in found), default=None)

    def row(title: str, top: Rate, bottom: Rate, targets: Sequence[float | None],
            style: str = ".2f") -> list[str]:
        return [title, *(report.ratio(top(recipe), bottom(recipe), target, style=style)
                         for recipe, target in zip(STANDARD, targets))]

    peers = [peer.name for peer in (*launch.SINGLE_PROCESS, launch.DDP)]
    two_threads = best([THREADS if len(CPUS) > 2 else FFNN], ["fp32"])
    shares = {"fp32": (0.7, 0.72, 0.84, 0.85, 0.88), "bf16": (0.45, 0.6, 0.78, 0.78, 0.82)}

    def share_row(precision: str) -> list[str]:
        return row(f"{precision}, share of its peak", best([FFNN], [precision]),
                   lambda _: peaks[precision], shares[precision], ".0%")

    report.table(["Measure (target)", *(recipe.name for recipe in STANDARD)], [
        row("Our faster precision, over the best peer in any precision",
            best([FFNN]), best(peers), (5, 3, 3, 1.7, 1.5)),
        row("fp32, over the best fp32 peer",
            best([FFNN], ["fp32"]), best(peers, ["fp32"]), (3, 1.7, 1.5, 1.25, 1.15)),
        *(share_row(precision) for precision in PRECISIONS if precision in peaks),
        row("2 threads over 1, in fp32", two_threads, best([ALONE]),
            (None, None, 1.85, 1.85, None)),
        *(row(f"2 ranks x 1 thread, over PyTorch DDP, in {precision}", best([RANKS], [precision]),
              best([launch.DDP.name], [precision]), (10, 10, 6, 4, 1.7))
          for precision in PRECISIONS),
        row("2 ranks x 1 thread, over 1 rank x 2 threads, in fp32", best([RANKS], ["fp32"]),
            two_threads, (0.8, 0.6, 0.85, 0.8, 0.9)),
    ])


def run(bench: Bench) -> None:
    sets = peak.available()
    before = [peak.gflops(bench, isa) for isa in sets]
    rates = ffnn_rates(bench)
    for peer in (*launch.SINGLE_PROCESS, launch.DDP):
        for precision in peer.precisions:
            rates[peer.name, precision] = search.rates(bench, peer, precision, STANDARD)
    peaks = [max(earlier, peak.gflops(bench, isa)) for isa, earlier in zip(sets, before)]

    print_ratios(rates, {isa.precision: rate for isa, rate in reversed(list(zip(sets, peaks)))})
    report.table(["GFLOP/s", "Precision", *(recipe.name for recipe in STANDARD)],
                 [[*key, *(report.figure(found.get(recipe)) for recipe in STANDARD)]
                  for key, found in rates.items()])
    report.table(["Instruction set", "Precision", "Peak GFLOP/s"],
                 [[isa.name, isa.precision, report.figure(rate)] for isa, rate in zip(sets, peaks)])
    if "bf16" not in peak.native_precisions():
        report.paragraph(f"This CPU emulates bf16. {report.UNMEASURED}: one step or epoch of this "
                         f"workload, or of a smaller one, took over {search.EMULATED_LIMIT} s.")
