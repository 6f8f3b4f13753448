"""What ffnn_train shows while it works, on a terminal and in a log."""

import os
import shlex
import subprocess

import pytest

from jobs import ENDLESS, Job, job, write_data
from runs import flags
from support import BIN, IS_OPEN_MPI, environment

BAR = "\r\033[?7l["


def test_a_terminal_gets_a_bar():
    terminal, screen = os.openpty()
    wrapper = ["sh", "-c", f'exec "$@" >{shlex.quote(os.ttyname(screen))}', "-"]
    os.set_blocking(terminal, False)
    shown = bytearray()

    def has_bar():
        with open(terminal, "rb", buffering=0, closefd=False) as output:
            shown.extend(output.read() or b"")
        return BAR.encode() in shown

    with Job(write_data(), wrapper=wrapper, **ENDLESS) as running:
        running.wait_until(has_bar)
    os.close(terminal)
    os.close(screen)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_log_gets_plain_lines(ranks):
    log = job(write_data(), epochs=300, ranks=ranks, batch_size="all").stdout
    assert "\033" not in log and log.count("\nepoch ") == 100


def test_progress_asks_for_the_bar_under_mpirun():
    with Job(write_data(), ranks=1, progress=True, **ENDLESS) as running:
        running.wait_until(lambda: BAR.encode() in running.logs[0].read_bytes())


@pytest.mark.skipif(not IS_OPEN_MPI, reason="no other mpirun binds unasked")
@pytest.mark.parametrize("binding, hints", [("core", True), ("none", False)])
def test_a_binding_that_leaves_cores_idle_gets_a_hint(binding, hints):
    settings = dict(hidden="512,512", batch_size=256, dry_run=True)
    if "x 1 thread," in job(write_data(), threads=None, **settings).stdout:
        pytest.skip("this process has one core")
    plan = subprocess.run(["mpirun", "-n", "1", "--bind-to", binding, BIN / "ffnn_train", "data.h5",
                           *map(str, flags(**settings))],
                          env=environment(), capture_output=True, text=True, check=True).stdout
    assert ("add --bind-to none" in plan) == ("x 1 thread," in plan) == hints
