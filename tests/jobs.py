"""Running ffnn_train as a batch job that things happen to, and comparing it with one left alone."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import tempfile
import time
import zlib
from pathlib import Path

import h5py
import numpy as np

from runs import PAUSED, Run, assert_identical, flags, read_arrays, train, write_csv, write_hdf5
from support import IS_OPEN_MPI, ROOT, command, environment, run

PATIENCE_SECONDS = 200

# Every part of the state is in use. 360 training rows make 12 steps an epoch, and 60 in all.
RECIPE = dict(hidden="12,8", epochs=5, batch_size=32, optimizer="adamw", lr=0.01, dropout=0.1,
              activation="relu", label_smoothing=0.1, average=0.2, schedule="cosine", warmup=0.1,
              validation=0.1, patience=0, bins=0, threads=1, trials="off")

# Runs until it is stopped.
ENDLESS = {**RECIPE, "epochs": 10**8, "warmup": 0, "validate_every": 500}

# A wrapper. The kernel adds what a process read to its parent's count, once it has ended.
NOTE_READS = ["sh", "-c", '"$@"; code=$?; cat /proc/$$/io > reads; exit $code', "sh"]


def bytes_read():
    return int(Path("reads").read_text().split()[1])


def write_data(path="data.h5", rows=400, seed=0):
    x = np.random.default_rng(seed).normal(size=(rows, 5))
    return write_hdf5(path, x=x, y=(x[:, 0] * x[:, 1] + x[:, 2] > 0).astype(np.int32))


def write_table(path="table.csv", rows=400, seed=0, colours=("red", "green", "blue"),
                labels=("no", "yes")):
    random = np.random.default_rng(seed)
    size, colour = random.normal(size=rows).round(4), random.choice(colours, rows)
    return write_csv(path, size=size, colour=colour,
                     answer=np.where(size + (colour == "red") > 0.3, labels[-1], labels[0]))


def job(*arguments, **changes):
    """Trains by the recipe, with changes."""
    return train(*arguments, **{**RECIPE, **changes})


def paused(*arguments, at=20, **changes):
    return job(*arguments, stop_after=at, code=PAUSED, **changes)


def resume(checkpoint="run/checkpoint.h5", *arguments, out=None, code=0, env=None, **settings):
    """--resume, with nothing of the recipe."""
    result = run("ffnn_train", "--resume", checkpoint, *arguments, *flags(out=out, **settings),
                 code=code, env=env)
    return Run(out or Path(checkpoint).parent, result.stdout, result.stderr)


def contents(folder):
    """The bytes of every file in a folder but its lock."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*")
            if path.is_file() and path.name != ".lock"}


def read_record(checkpoint, name="state"):
    with h5py.File(checkpoint) as file:
        return json.loads(file["run"][name][()])


def replace_item(path, name, value):
    """Replaces an array, or a JSON text, and gives it a right checksum."""
    value = np.bytes_(json.dumps(value)) if isinstance(value, dict) else value
    with h5py.File(path, "r+") as file:
        del file[name]
        if isinstance(value, np.bytes_):
            file.create_dataset(name, data=value, dtype=h5py.string_dtype("utf-8", len(value)))
        else:
            file[name] = value
        file[name].attrs["crc32"] = zlib.crc32(value.tobytes())


def assert_same_run(actual, expected):
    """Times aside, two run folders hold the same bits."""
    assert_identical(*({name: values for name, values in read_arrays(r.checkpoint).items()
                        if "run/" not in name} for r in (actual, expected)))
    assert_identical(*(read_arrays(r.model) for r in (actual, expected)))
    assert_identical(*({**r.history, "seconds": 0} for r in (actual, expected)))
    for key in "status", "step", "best_step", "validation", "test":
        assert actual.summary[key] == expected.summary[key], key


def assert_goes_on_exactly(stopped, *arguments, steps=3, **settings):
    """A stopped run that need never end takes a few more steps, just as an unbroken one does."""
    settings.update(stop_after=read_record(stopped.checkpoint)["step"] + steps, code=PAUSED)
    assert_same_run(train(*arguments, out=stopped.folder, **settings),
                    train(*arguments, out="unbroken", **settings))


def the_error(result):
    """The one message that a failed job prints. The launcher may add words of its own."""
    lines = [line for line in result.stderr.splitlines() if line.startswith("ffnn_train: error:")]
    assert len(lines) == 1 and "HDF5-DIAG" not in result.stderr, result.stderr
    return lines[0]


@functools.cache
def fault_library():
    """A folder, which lasts as long as this process, with faults.so in it."""
    folder = tempfile.TemporaryDirectory()
    subprocess.run(["mpicc", "-shared", "-fPIC", "-Wall", "-Wextra", ROOT / "tests" / "faults.c",
                    "-o", f"{folder.name}/faults.so", "-ldl"], check=True)
    return folder


def fault(call, leaks=True, **settings):
    """The environment in which a call goes wrong, as faults.c describes."""
    return {"LD_PRELOAD": f"{fault_library().name}/faults.so", "FAULT_CALL": call,
            "ASAN_OPTIONS": f"verify_asan_link_order=0:detect_leaks={int(leaks)}",
            **{f"FAULT_{name.upper()}": str(value) for name, value in settings.items()}}


def has_variable(pid, assignment):
    return assignment.encode() in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")


class Job:
    """ffnn_train in the background. The last rank alone gets `last_env` and `last_arguments`, and
    `wrapper` is a command that starts the rest."""

    def __init__(self, *arguments, out="run", ranks=None, env=None, last_env=None,
                 last_arguments=(), wrapper=(), **settings):
        arguments = [*arguments, *flags(out=out, **settings)]
        words = command("ffnn_train", *arguments, ranks=ranks)
        if last_env or last_arguments:
            words = [*command("ffnn_train", *arguments, ranks=ranks - 1), ":", "-n", "1", "env",
                     *(f"{name}={value}" for name, value in (last_env or {}).items()),
                     *command("ffnn_train", *arguments, *last_arguments)]
        self.run, self.files = Run(out), contextlib.ExitStack()
        # What a killed mpirun would leave behind goes here.
        scratch = self.files.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        env = {"TMPDIR": scratch, "OMPI_MCA_btl_vader_backing_directory": scratch,
               "OMPI_MCA_btl_sm_backing_directory": scratch, **(env or {})}
        self.mark = f"TMPDIR={scratch}"  # MPICH gives each rank a session of its own
        self.logs = Path(scratch, "stdout"), Path(scratch, "stderr")
        with open(self.logs[0], "w") as stdout, open(self.logs[1], "w") as stderr:
            self.process = subprocess.Popen(
                [*map(str, wrapper), *words], env=environment(ranks, **env), stdout=stdout,
                stderr=stderr, stdin=subprocess.DEVNULL, start_new_session=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.files.close()

    def processes(self):
        """The launcher's and the ranks' process ids."""
        found = []
        for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
            with contextlib.suppress(OSError):
                if os.getsid(pid) == self.process.pid or has_variable(pid, self.mark):
                    found.append(pid)
        return found

    def rank(self, number):
        """A rank's process id."""
        variable = "OMPI_COMM_WORLD_RANK" if IS_OPEN_MPI else "PMI_RANK"
        return next(pid for pid in self.processes() if has_variable(pid, f"{variable}={number}"))

    def kill(self):
        """Returns whether there was still a job to kill."""
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return self.process.wait() == -signal.SIGKILL

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert self.process.poll() is None, [log.read_text() for log in self.logs]
            assert time.monotonic() < deadline, "the job is stuck"
            time.sleep(0.002)

    def wait_for_checkpoint(self):
        self.wait_until((self.run.folder / "summary.json").exists)

    def wait_for_record(self):
        self.wait_for_checkpoint()
        self.wait_until(lambda: (self.run.folder / "metrics.csv").read_text().count("\n") > 1)

    def finish(self, *codes):
        """Waits for the end, and checks that the exit code is one of these."""
        code = self.process.wait(PATIENCE_SECONDS)
        stdout, stderr = (log.read_text() for log in self.logs)
        assert "Sanitizer" not in stderr and "runtime error" not in stderr, stderr
        assert code in codes, f"exit {code}\n{stdout}{stderr}"
        return Run(self.run.folder, stdout, stderr)


def attempt(*arguments, codes, **changes):
    """Runs a Job by the recipe, to its end."""
    with Job(*arguments, **{**RECIPE, **changes}) as started:
        return started.finish(*codes)
