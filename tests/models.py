"""Small trained models that between them have every activation, encoding and kind of output, with
rows to try them on, and calls of libffnn from compiled programs."""

import functools
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from joining import join
from runs import train, write_csv
from support import BIN, ROOT, environment

BUILD = BIN.parent
CALLERS = ROOT / "tests" / "callers"
SANITIZE = re.search("FFNN_SANITIZE:STRING=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
BAD_ROW = 3

NUMBERS = ["plain", "gappy"]
EVERY_KIND = [*NUMBERS, "offset", "decades", "when", "flag", "metal", "site"]
CASES = {
    "mixed": dict(features=EVERY_KIND, target="grade", activation="relu", bins=6,
                  transform="decades=log"),
    "transformed": dict(features=EVERY_KIND, target="y,positive", activation="gelu",
                        layer_norm=True, soft_clip="off",
                        transform="decades=log:5,gappy=asinh:0.5,y=asinh:2,positive=log"),
    "ordinary": dict(features=["plain", "decades"], target="y", activation="tanh"),
    "wide": dict(features=EVERY_KIND, target="grade", activation="silu", hidden="150,70"),
    "multilabel": dict(target="hot,cold", task="multilabel", activation="leaky-relu", bins=3),
    "counts": dict(target="positive", loss="poisson", activation="sigmoid", layer_norm=True),
    "softplus": dict(target="positive", output_activation="softplus", hidden="none"),
    "bounded": dict(target="hot", task="regression", output_activation="tanh", scale="none"),
    "categories": dict(features=["metal", "site"], target="y"),
    "looked-up": dict(features=["plain", "shop", "metal", "day", "street", "wild"], target="y,hot",
                      task="regression", output_activation="hot=sigmoid", soft_clip="off", bins=4,
                      missing="-999.9"),
    "far": dict(features=["plain", "offset"], target="far"),
    "gaussian": dict(features=EVERY_KIND, target="y,positive,hot", task="regression",
                     loss="gaussian", output_activation="hot=sigmoid", activation="silu",
                     transform="decades=log,y=asinh:2,positive=log", missing="-999.9"),
    "noise": dict(target="positive", loss="gaussian", output_activation="softplus"),
}

# Models of several networks. A member that is `filled` sees no missing value.
JOINED = {
    "blend": dict(common=dict(features=EVERY_KIND, target="y,positive"), members=[
        dict(loss="gaussian", transform="decades=log,positive=log", activation="gelu"),
        dict(filled=True, loss="huber", bins=4, hidden="40", soft_clip="off"),
        dict(scale="standard", layer_norm=True, output_activation="positive=softplus"),
        dict(loss="gaussian", hidden="6")],
        shares=[0.2, 0.5, 0.3, 0], noise_shares=[0.25, 0, 0, 0.75], floor=[0.1, 0.2],
        noise_scale=[0.5, 1.5], spread_scale=[2, 3], reach=[4, 5]),
    "vote": dict(common=dict(features=EVERY_KIND, target="grade"), shares=[0.75, 0.25], members=[
        dict(filled=True, activation="tanh"), dict(bins=3, hidden="33")]),
}
EVERY_CASE = [*CASES, *JOINED]
WITH_BARS = ["gaussian", "noise", "blend"]


@functools.cache
def scratch():
    """A folder that lasts as long as the process."""
    return tempfile.TemporaryDirectory(prefix="ffnn-tests-")


def table(count, seed):
    """Columns as raw values, a category being its text."""
    rng = np.random.default_rng(seed)
    plain, gappy, noise = rng.normal(size=(3, count))
    y = plain + gappy + noise
    return dict(
        plain=plain, gappy=np.where(rng.random(count) < 0.2, np.nan, 3 * gappy),
        offset=1e9 + noise,
        decades=np.where(rng.random(count) < 0.1, np.nan, 10 ** rng.uniform(-1, 2, count)),
        when=np.where(rng.random(count) < 0.1, np.nan, rng.integers(1.6e9, 1.7e9, count)),
        flag=rng.integers(2, size=count), metal=rng.choice(["iron", "tin", "zinc", ""], count),
        site=np.array([f"s{n:03}" for n in rng.geometric(0.15, count)]),
        y=y, far=1e9 + y, positive=np.exp(y / 2), hot=1 * (y > 1), cold=1 * (plain < 0),
        shop=np.array([f"p{n}" if n else "" for n in rng.integers(300, size=count)]),
        street=np.array([f"t{n}" for n in rng.integers(400, size=count)]),
        day=rng.integers(-2e9, 4e9, count),
        wild=np.select([np.arange(count) == 7, np.arange(count) % 9 == 0], [1e7, -999.9], noise),
        grade=np.array(["low", "mid", "high"])[np.digitize(y, [-1, 1])])


def write_table(path, columns):
    def cell(name, value):
        if name == "flag":
            return ["false", "true"][value]
        if value != value:
            return ""
        return np.datetime64(int(value), "s") if name in ("when", "day") else value
    return write_csv(path, **{name: [cell(name, value) for value in values.tolist()]
                              for name, values in columns.items()})


def train_small(name, filled=False, **chosen):
    folder = Path(scratch().name)
    settings = dict(features=NUMBERS, hidden="19,10", activation="relu", bins=0, scale="robust",
                    soft_clip="on", epochs=4, batch_size=32, lr=0.01, optimizer="adamw", threads=1)
    settings.update(chosen)
    settings["features"] = ",".join(settings["features"])
    columns = table(2000 if name == "looked-up" else 300, 0)
    if filled:
        columns["metal"][columns["metal"] == ""] = "tin"
        for values in (columns[name] for name in ("gappy", "decades", "when")):
            values[np.isnan(values)] = np.nanmedian(values)
    return train(write_table(folder / "table.csv", columns), out=folder / name, **settings)


@functools.cache
def members_of(case):
    return [train_small(f"{case}-{i}", seed=i, **JOINED[case]["common"], **own)
            for i, own in enumerate(JOINED[case]["members"])]


@functools.cache
def trained(case):
    if case in CASES:
        return train_small(case, **CASES[case])
    numbers = {key: JOINED[case][key] for key in JOINED[case].keys() - {"common", "members"}}
    return join(Path(scratch().name) / case, members_of(case), **numbers)


def probes(model, count=60):
    """New rows, with missing values and unknown categories: in probes.csv, and raw."""
    columns = table(count, 1)
    columns["metal"][:3] = "gold"
    write_table("probes.csv", columns)

    def raw(column):
        codes = {"": np.nan, **{level: i for i, level in enumerate(column["levels"])}}
        values = columns[column["name"]]
        return [codes.get(v, -1) for v in values] if column["kind"] == "category" else values
    return np.column_stack([raw(column) for column in model.description["inputs"]]).astype(float)


def spoiled(model):
    """Probes whose first rows are unusable, each in its own way; and how many those are."""
    names = [column["name"] for column in model.description["inputs"]]
    faults = [(name, value) for name in names for value in (np.inf, -np.inf)]
    faults += [(name, np.nan) for name in ("plain", "offset", "flag", "site") if name in names]
    if "decades=log" in str(model.settings.get("transform")):
        faults += [("decades", 0), ("decades", -1)]
    rows = probes(model)
    for row, (name, value) in zip(rows, faults):
        row[names.index(name)] = value
    return rows, len(faults)


def assert_agree(actual, expected):
    """To 1e-5 of each output's scale, which leaves out an offset; and NaN in the same places."""
    scale = np.minimum(np.nanmax(np.abs(expected), axis=0), 100)
    np.testing.assert_allclose((actual - expected) / scale, 0 * expected, rtol=0, atol=1e-5)
    np.testing.assert_array_equal(np.isnan(actual), np.isnan(expected))


def execute(*words, env=None, **options):
    """Runs any command, which must succeed, and returns what it printed."""
    result = subprocess.run(list(map(str, words)), env=environment(**(env or {})), text=True,
                            capture_output=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@functools.cache
def caller(source, *options):
    """Compiles one of tests/callers, by default against the shared library."""
    program = Path(scratch().name) / source.replace(".", "-")
    compiler = {"c": ["cc"], "cpp": ["c++"],
                "f90": ["gfortran", "-std=f2008", "-fcheck=bounds", ROOT / "include/ffnn/ffnn.f90"]}
    execute(*compiler[source.split(".")[1]], CALLERS / source, "-o", program, "-g", "-Wall",
            "-Wextra", "-Werror", "-fopenmp", f"-I{ROOT}/include",
            *([f"-fsanitize={SANITIZE}"] if SANITIZE else []),
            *(options or (f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lffnn", "-lm")),
            cwd=scratch().name)
    return program


@dataclass
class Results:
    outputs: np.ndarray
    jacobian: np.ndarray
    outputs_f32: np.ndarray
    deviations: np.ndarray  # zeros for a model with no error bars
    status: int


def call(model, rows, source="predict.c"):
    """What libffnn makes of raw rows. It has printed nothing."""
    rows.tofile("rows.bin")
    status = int(execute(caller(source), model.folder, "rows.bin", env={"OMP_NUM_THREADS": "3"}))
    shape = len(rows), len(model.description["labels"])
    layout = [("", "f8", shape), ("", "f8", (*shape, rows.shape[1])), ("", "f4", shape),
              ("", "f8", shape)]
    return Results(*np.fromfile("results.bin", layout)[0], status)
