"""The Python package under test: the build's, or with FFNN_INSTALLED=1 the one that pip installed.
Also a table with every kind of column, and models to compare."""

import os
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest

from models import BUILD, SANITIZE
from support import ENVIRONMENT, environment, run

if SANITIZE and "libasan" not in os.environ.get("LD_PRELOAD", ""):
    pytest.skip("test_sanitized_python.py runs these", allow_module_level=True)

PATH = "" if os.environ.get("FFNN_INSTALLED") else str(BUILD / "python")
sys.path[:0] = [PATH] if PATH else []
os.environ.setdefault("OMP_WAIT_POLICY", ENVIRONMENT["OMP_WAIT_POLICY"])

import ffnn  # noqa: E402, F401

QUICK = dict(trials=False, epochs=3, hidden=[16])


def python(script, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], text=True,
                            env=environment(PYTHONPATH=PATH), **options)


def output_of(script, *arguments):
    process = python(script, *arguments, stdout=subprocess.PIPE)
    try:
        said = process.communicate(timeout=120)[0]
    finally:
        process.kill()
    assert process.returncode == 0
    return said


def flags(options):
    return [f"--{name.replace('_', '-')}={','.join(map(str, v)) if isinstance(v, list) else v}"
            for name, v in options.items()]


def train(*arguments, **options):
    """Returns what ffnn_train warned of."""
    return run("ffnn_train", *arguments, "--fresh", *flags(options)).stderr


def numbers_in(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[()].tobytes()})
                        if isinstance(item, h5py.Dataset) and item.dtype.kind == "f" else None)
    return found


def assert_same_model(fitted, other="ffnn-run/model.h5"):
    fitted.save("fitted.h5")
    ours, theirs = numbers_in("fitted.h5"), numbers_in(other)
    assert any("weight" in name for name in ours)
    assert [name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)] == []
    for key in "inputs", "outputs", "networks":
        assert fitted.info[key] == ffnn.load(other).info[key]


def arrays(rows=300, width=4, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, width))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, -1]


def table(rows=300, seed=0):
    """Inputs, and a quantity to predict from them."""
    rng = np.random.default_rng(seed)

    def gaps(values):
        return pd.Series(values).where(rng.random(rows) > 0.1)

    def dates(unit):
        return pd.to_datetime(rng.integers(1.6e9, 1.7e9, rows), unit="s").floor(unit)

    X = pd.DataFrame({
        "plain": rng.normal(size=rows),
        "gappy": gaps(rng.normal(size=rows)),
        "count": rng.integers(50, size=rows).astype("int8"),
        "maybe": gaps(rng.integers(9, size=rows)).astype("Int64"),
        "flag": rng.random(rows) < 0.5,
        "unsure": gaps(rng.random(rows) < 0.5).astype("boolean"),
        "answer": rng.choice(["yes", "no"], rows),
        "metal": gaps(rng.choice(["iron", "tin", " zinc", "NA", "Zinc", "étain"], rows)),
        "shape": gaps(rng.choice(["round", "flat"], rows)).astype("string"),
        "site": pd.Categorical(rng.choice(["north", "east"], rows), ["north", "west", "east"]),
        "digits": rng.choice(["1", "20", "3", "?"], rows),
        "zip": rng.choice(["02134", "10001", "00501"], rows),
        "day": gaps(dates("D")),
        "zoned": dates("s").tz_localize("UTC").tz_convert("Asia/Kolkata"),
        "fine": dates("s") + pd.to_timedelta(rng.integers(1000, size=rows), unit="ms"),
        "written": dates("D").strftime("%d/%m/%Y"),
        "took": pd.to_timedelta(rng.integers(1, 200000, rows), unit="s"),
    })
    return X, (X["plain"] + X["flag"] + rng.normal(size=rows) / 10).rename("price")
