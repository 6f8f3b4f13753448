"""What all sections share: folders, CPUs, the length of a measurement, and running programs."""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE.parent.parent
CPUS = sorted(os.sched_getaffinity(0))

Command = Sequence[object]
Environment = Mapping[str, str]


class BenchmarkError(Exception):
    """A measurement could not be made."""


@dataclass(frozen=True)
class Table:
    """A train/test pair of CSV files."""

    name: str
    target: str
    train: Path
    test: Path


@dataclass(frozen=True)
class Bench:
    build: Path
    work: Path  # generated data, kept between runs
    scratch: Path  # removed after the run
    fashion: Path
    tables: tuple[Table, ...]
    seconds: float
    repeats: int
    shape_seed: int
    seeds: int
    long_seeds: int
    suite: Path | None

    def program(self, name: str) -> Path:
        return self.build / "bin" / name

    def empty_folder(self, name: str) -> Path:
        folder = self.scratch / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder

    def compile(self, name: str, sources: Sequence[str], *flags: object) -> Path:
        """Builds a helper from the files in c/, once in a run."""
        output = self.scratch / name
        if not output.exists():
            execute([os.environ.get("CC", "cc"), "-O2", "-Wall", "-Wextra", "-o", output,
                     *(PACKAGE / "c" / source for source in sources), *flags])
        return output

    def best_time(self, timed: Callable[[], float]) -> float:
        """The least of the repeats of a whole program; one that takes long is repeated less."""
        times = [timed()]
        while len(times) < self.repeats and sum(times) < 8 * self.repeats * self.seconds:
            times.append(timed())
        return min(times)


def pinned(cpus: Sequence[int]) -> list[str]:
    """The prefix that confines a command to `cpus`."""
    return ["taskset", "-c", ",".join(map(str, cpus))]


def start(command: Command, env: Environment | None = None) -> "subprocess.Popen[str]":
    return subprocess.Popen(list(map(str, command)), env={**os.environ, **(env or {})}, text=True,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE)


def failure(command: Command, code: int, errors: str) -> BenchmarkError:
    return BenchmarkError(f"exit code {code} from {shlex.join(map(str, command))}\n{errors}")


def execute(command: Command, env: Environment | None = None) -> str:
    """Runs a command to its end, checks that it succeeded and returns its output."""
    with start(command, env) as process:
        output, errors = process.communicate()
    if process.returncode:
        raise failure(command, process.returncode, errors)
    return output


def wall_time(command: Command, env: Environment | None = None) -> float:
    began = time.monotonic()
    execute(command, env)
    return time.monotonic() - began
