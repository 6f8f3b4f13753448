"""Kills jobs at random instants, and checks that they end as an unbroken one does.

Usage: python3 tests/kills.py [KILLS [RANKS [trials|folds]]]
"""

import os
import random
import shutil
import signal
import sys
import tempfile
import time

from jobs import RECIPE, Job, assert_same_run, read_record, write_table
from runs import Run, train

SETTINGS = {**RECIPE, "target": "answer", "hidden": "48,48", "epochs": 12, "checkpoint_every": 3,
            "schedule": "plateau", "quiet": True}
WITH_TRIALS = {"target": "answer", "epochs": 30, "checkpoint_every": 100, "threads": 1,
               "trials": "on", "quiet": True}
WITH_FOLDS = {**WITH_TRIALS, "preset": "best", "epochs": 12, "checkpoint_every": 25}


def kill_once(data, ranks, longest, settings):
    """Half of the instants count from the launch, and half from the job's first write."""
    summary = Run("run").folder / "summary.json"

    def written():
        return summary.exists() and summary.stat().st_mtime_ns

    before = written()
    with Job(data, ranks=ranks, **settings) as victim:
        if random.random() < 0.5:
            victim.wait_until(lambda: written() != before or victim.process.poll() == 0)
        time.sleep(longest * random.random() ** 3)
        had_checkpoint = victim.run.checkpoint.exists()
        killed = victim.kill()
        assert "ffnn_train:" not in victim.finish(0, -signal.SIGKILL).stderr
    assert victim.run.checkpoint.exists() or not had_checkpoint
    return killed


def survive(kills, ranks=None, settings=SETTINGS):
    """Returns how many runs that took, and the steps from which they went on."""
    data, start = write_table(), time.monotonic()
    unbroken = train(data, out="unbroken", ranks=ranks, **settings)
    longest, runs, steps = (time.monotonic() - start) / 2, 0, set()
    while kills:
        while kills and kill_once(data, ranks, longest, settings):
            kills -= 1
        survivor = train(data, ranks=ranks, **settings)
        assert_same_run(survivor, unbroken)
        assert not list(survivor.folder.glob("*draft*"))
        steps.update(read_record(survivor.checkpoint, "notes")["resumes"])
        shutil.rmtree(survivor.folder)
        runs += 1
    return runs, steps


def main(kills=1000, ranks=1, kind=None):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        runs, steps = survive(int(kills), int(ranks) if int(ranks) > 1 else None,
                              {None: SETTINGS, "trials": WITH_TRIALS, "folds": WITH_FOLDS}[kind])
    print(f"{kills} kills in {runs} runs, resumed from {len(steps)} different steps: "
          "each run ended bit for bit as the unbroken one")


if __name__ == "__main__":
    main(*sys.argv[1:])
