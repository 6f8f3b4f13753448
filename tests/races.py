"""What tests/thread_sanitizer.sh runs, in the folder of its build."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from models import execute, probes, spoiled, trained
from problems import make_problem
from runs import flags, write_csv, write_hdf5

# Between them: groups, crews, threads left over from both, passes, and each kind of update.
# The last two are a lone crew of several threads with partial batches, of one pass and of two.
STEPS = [dict(threads=2, batch_size=64, hidden="64,64"),
         dict(threads=7, batch_size=64, hidden="200,100", layer_norm=True, precision="bf16"),
         dict(threads=5, batch_size=300, hidden="150,150", optimizer="muon", clip_norm=1),
         dict(threads=9, batch_size=1100, hidden="40,30", optimizer="sgd"),
         dict(threads=3, batch_size="all", hidden="20"),
         dict(threads=3, batch_size=300, hidden="151,150", precision="bf16"),
         dict(threads=3, batch_size=1100, hidden="300,300")]


def train(folder, data, **settings):
    """The sanitizer ends a run in which it finds a race with a failure. It does not see
    loads and stores of over 16 bytes, so the kernels are the portable ones."""
    options = flags(out=folder / "run", fresh=True, epochs=2, isa="portable", **settings)
    return execute("bin/ffnn_train", data, *options, env={"OMP_NUM_THREADS": "4"})


def stream(folder, data, **settings):
    """Trains within the least memory that will do, whatever the sanitizer itself takes."""
    options = flags(out=folder / "refused", memory="1M", isa="portable", **settings)
    refusal = subprocess.run(["bin/ffnn_train", data, *map(str, options)], capture_output=True,
                             text=True)
    needed = int(re.findall(r"needs ([0-9]+) MB", refusal.stderr)[0])
    return train(folder, data, memory=f"{needed + 12}M", **settings)


for model in map(trained, ["mixed", "transformed"]):
    np.vstack([spoiled(model)[0], probes(model, 600)]).tofile("rows.bin")
    assert execute("./threads", model.model, "rows.bin", env={"OMP_NUM_THREADS": "1"}) == ""

with tempfile.TemporaryDirectory() as name:
    scratch, rows = Path(name), np.arange(2000)
    classes = write_hdf5(scratch / "classes.h5", **make_problem("classification", 2500))
    shops = write_csv(scratch / "shops.csv", a=np.sin(rows), shop=[f"s{n % 400}" for n in rows],
                      y=np.cos(rows))
    for case in STEPS:
        train(scratch, classes, trials="off", **case)
        train(scratch, shops, target="y", trials="off", **case)
    train(scratch, classes, trials="off", threads=3, optimizer="bfgs", hidden="8")
    small = write_hdf5(scratch / "small.h5", **make_problem("regression", 300))
    train(scratch, small, threads=4)  # with trials, side by side
    assert (scratch / "run/trials.csv").exists()
    train(scratch, small, threads=4, trials="off", folds=3)
    x = np.random.default_rng(0).random((24001, 400), "f4")
    wide = write_hdf5(scratch / "wide.h5", x=x, y=x[:, 0])
    plain = dict(threads=3, trials="off", hidden="4", batch_size=100, bins=0)
    assert "ahead of the steps" in stream(scratch, wide, shuffle_block=2, shuffle_window=3, **plain)
    assert "one at a time" in stream(scratch, wide, **plain)
