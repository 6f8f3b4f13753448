"""The command line: runs the chosen sections."""

import argparse
import importlib.metadata
import platform
import sys
import tempfile
import time
from pathlib import Path

from benchmark import peak, report
from benchmark.bench import CPUS, Bench, BenchmarkError, Table
from benchmark.sections import (accuracy, around, batches, costs, features, folds, grids,
                                large_tables, large_trials, library, loading, members, python,
                                scaling, shapes, speed, suite, surrogates)

SECTIONS = {"speed": speed, "shapes": shapes, "batches": batches, "features": features,
            "around": around, "grids": grids, "library": library, "accuracy": accuracy,
            "suite": suite, "scaling": scaling, "loading": loading, "surrogates": surrogates,
            "folds": folds, "costs": costs, "members": members, "large-trials": large_trials,
            "large-tables": large_tables, "python": python}
INSIDE_OTHERS = ("suite", "folds", "surrogates", "members")  # `accuracy` or `costs` runs them
PACKAGES = ("torch", "jax", "scikit-learn", "pandas", "h5py", "onnxruntime")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark.sh", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Measures ffnn beside its peers, and prints Markdown.",
        epilog="sections:\n" + "\n".join(f"  {name:14}{section.__doc__}"
                                         for name, section in SECTIONS.items()))

    def option(name: str, default: object, text: str) -> None:
        parser.add_argument(name, type=type(default), default=default, help=f"{text} [{default}]")

    parser.add_argument("sections", nargs="*", metavar="SECTION", help="[all of them]")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--work", type=Path, required=True, help=argparse.SUPPRESS)
    option("--seconds", 0.2, "length of one repeat of a rate")
    option("--repeats", 3, "repeats, of which the best counts")
    option("--shape-seed", 1, "what the shapes are drawn from")
    option("--seeds", 3, "seeds for the accuracy on tables")
    option("--long-seeds", 1, "seeds for the accuracy on Fashion-MNIST")
    option("--fashion", Path("/usr/share/datasets/fashion-mnist"), "Fashion-MNIST's IDX files")
    parser.add_argument("--tables", type=Path, default=Path(), metavar="DIR",
                        help="the folder of NAME-train.csv and NAME-test.csv [.]")
    parser.add_argument("--targets", default="", metavar="NAME=TARGET,..",
                        help="the tables to use from that folder, each with its target column")
    parser.add_argument("--suite", type=Path, metavar="DIR",
                        help="a folder of NAME-train.csv and NAME-test.csv, plain or gzip, with "
                             "the column `target`, and of peers.csv")
    given = parser.parse_intermixed_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}: choose from {', '.join(SECTIONS)}")
    if min(given.seconds, given.repeats, given.seeds, given.long_seeds) <= 0:
        parser.error("--seconds, --repeats, --seeds and --long-seeds must be above 0")
    return given


def named_table(folder: Path, pair: str) -> Table:
    name, _, target = pair.partition("=")
    table = Table(name, target, folder / f"{name}-train.csv", folder / f"{name}-test.csv")
    if not (target and table.train.exists() and table.test.exists()):
        raise BenchmarkError(f"--targets {pair} needs the form NAME=TARGET, and the files "
                             f"{table.train} and {table.test}")
    return table


def main() -> None:
    given = arguments()
    tables = tuple(named_table(given.tables, pair) for pair in given.targets.split(",") if pair)
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in PACKAGES)
    report.paragraph(f"{len(CPUS)} CPUs, {peak.cpu_info('model name') or platform.machine()} "
                     f"({peak.widest_fp32().name}); {versions}.")
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=given.work) as scratch:
        bench = Bench(given.build, given.work, Path(scratch), given.fashion, tables, given.seconds,
                      given.repeats, given.shape_seed, given.seeds, given.long_seeds,
                      given.suite)
        for name in given.sections or (name for name in SECTIONS if name not in INSIDE_OTHERS):
            began = time.monotonic()
            report.paragraph(f"## {name}\n\n{SECTIONS[name].__doc__}")
            SECTIONS[name].run(bench)
            report.note(f"{name} took {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(f"benchmark: {error}")
