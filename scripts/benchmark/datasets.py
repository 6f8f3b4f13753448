"""Generated data, cached in the work folder under names that say what it holds."""

from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from benchmark import report
from benchmark.bench import Bench, BenchmarkError, execute
from benchmark.recipe import Array, Recipe

Columns = dict[str, Array]

# An epoch, the least that JAX and scikit-learn run, is short yet long enough to hide its set-up.
EPOCH_FLOP = 2e10
EPOCH_VALUES = 2**24
EPOCH_STEPS = 512

CSV_FEATURES = 28
BLOCK_ROWS = 100_000  # large files repeat one block


def cached(bench: Bench, name: str, write: Callable[[Path], object]) -> Path:
    path = bench.work / name
    if not path.exists():
        report.note(f"writing {path}")
        unfinished = bench.scratch / name
        write(unfinished)
        unfinished.rename(path)
    return path


def hdf5(bench: Bench, name: str, draw: Callable[[np.random.Generator], Columns]) -> Path:
    def write(path: Path) -> None:
        with h5py.File(path, "w") as file:
            file.update(draw(np.random.default_rng(list(name.encode()))))

    return cached(bench, f"{name}.h5", write)


def epoch_rows(recipe: Recipe) -> int:
    """Whole batches, at least two of them, with room for every class."""
    values = recipe.batch * (recipe.sizes[0] + recipe.sizes[-1])
    steps = int(min(EPOCH_FLOP / recipe.step_flop, EPOCH_VALUES / values, EPOCH_STEPS))
    return recipe.batch * max(2, steps, -(-recipe.sizes[-1] // recipe.batch))


def noise(rng: np.random.Generator, recipe: Recipe, rows: int) -> Columns:
    inputs, outputs = recipe.sizes[0], recipe.sizes[-1]
    y = (rng.standard_normal((rows, outputs)) if recipe.regression
         else rng.permutation(rows) % outputs)
    return {"x": rng.standard_normal((rows, inputs), np.float32), "y": y.astype(np.float32)}


def for_recipe(bench: Bench, recipe: Recipe, rows: int | None = None) -> Path:
    count = rows or epoch_rows(recipe)
    kind = "targets" if recipe.regression else "classes"
    return hdf5(bench, f"noise-{count}x{recipe.sizes[0]}-{recipe.sizes[-1]}-{kind}",
                lambda rng: noise(rng, recipe, count))


def labelled_block(rows: int) -> Array:
    """Up to one block of features, then a label that depends on them."""
    x = np.random.default_rng(0).standard_normal((min(rows, BLOCK_ROWS), CSV_FEATURES), np.float32)
    return np.column_stack([x, x[:, 0] * x[:, 1] + x[:, 2] > 0])


def labelled_csv(bench: Bench, rows: int) -> Path:
    def write(path: Path) -> None:
        block = labelled_block(rows)
        line = "%.7g," * CSV_FEATURES + "%d\n"
        text = "".join(line % tuple(row) for row in block.tolist())
        with path.open("w") as file:
            file.write("".join(f"x{column}," for column in range(CSV_FEATURES)) + "y\n")
            file.writelines([text] * (rows // len(block)))

    return cached(bench, f"labelled-{rows}.csv", write)


def labelled_hdf5(bench: Bench, rows: int) -> Path:
    """The rows of `labelled_csv`, as `x` and `y`."""
    def draw(_: np.random.Generator) -> Columns:
        table = np.resize(labelled_block(rows), (rows, CSV_FEATURES + 1))
        return {"x": table[:, :-1], "y": table[:, -1]}

    return hdf5(bench, f"labelled-{rows}", draw)


def fashion_files(bench: Bench, part: str) -> tuple[Path, Path]:
    """The images and labels of Fashion-MNIST's `train` or `t10k` part."""
    images, labels = (bench.fashion / f"{part}-{kind}-ubyte.gz"
                      for kind in ("images-idx3", "labels-idx1"))
    if not images.exists():
        raise BenchmarkError(f"{images} is missing: install dataset-fashion-mnist, or name the "
                             "folder of the IDX files with --fashion")
    return images, labels


def fashion(bench: Bench, part: str) -> Path:
    """Not cached between runs, since its format is that of the build being measured."""
    path = bench.scratch / f"fashion-{part}.h5"
    if not path.exists():
        images, labels = fashion_files(bench, part)
        execute([bench.program("ffnn_prepare"), images, "--labels", labels, "-o", path])
    return path
