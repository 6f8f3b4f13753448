"""Finds a peer's best training rate over its settings."""

from collections.abc import Mapping, Sequence

from benchmark import datasets, peak, report
from benchmark.bench import CPUS, Bench
from benchmark.peers import launch
from benchmark.peers.timing import Case, Timing
from benchmark.recipe import Recipe

# Seconds allowed for one step or epoch. Emulated bf16 can be a hundred times slower than fp32.
NATIVE_LIMIT = 60
EMULATED_LIMIT = 4


def rates(bench: Bench, peer: launch.Peer, precision: str, recipes: Sequence[Recipe],
          to_beat: Mapping[Recipe, float] | None = None) -> dict[Recipe, float]:
    """GFLOP/s. It leaves out a recipe that ran out of time, and all those with larger steps."""
    limit = NATIVE_LIMIT if precision in peak.native_precisions() else EMULATED_LIMIT
    best: dict[Recipe, float] = {}
    for setting in launch.settings(peer, precision):
        cases = [Case(recipe, datasets.for_recipe(bench, recipe),
                      max(best.get(recipe, 0), (to_beat or {}).get(recipe, 0)))
                 for recipe in sorted(recipes, key=lambda recipe: recipe.step_flop)]
        if best and precision == "fp32" and len(setting.cpus) < len(CPUS):
            # Fewer CPUs cannot beat a rate that is above their peak.
            ceiling = peak.gflops(bench, peak.widest_fp32(), setting.cpus)
            cases = [case for case in cases if case.to_beat < ceiling]
        job = Timing(peer.module, precision, cases, bench.seconds, bench.repeats, limit)
        found = launch.results(bench, peer, setting, job) if cases else []
        for case, rate in zip(cases, found):
            best[case.recipe] = max(rate, best.get(case.recipe, 0))
        report.note(f"{peer.name}, {precision}, {len(setting.cpus)} CPUs {setting.tuning or ''}: "
                    + ", ".join(f"{c.recipe.name} {rate:.0f}" for c, rate in zip(cases, found)))
    return best
