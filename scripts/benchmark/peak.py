"""The CPU's instruction sets, and the register-only multiply-add rate of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmark.bench import CPUS, Bench, execute, pinned


@dataclass(frozen=True)
class InstructionSet:
    name: str
    precision: str
    needs: set[str]  # as /proc/cpuinfo spells them
    flags: tuple[str, ...]


# The widest of each precision comes first.
INSTRUCTION_SETS = (
    InstructionSet("avx512", "bf16", {"avx512_bf16"}, ("-mavx512f", "-mavx512bf16")),
    InstructionSet("avx512", "fp32", {"avx512f"}, ("-mavx512f",)),
    InstructionSet("avx2", "fp32", {"avx2", "fma"}, ("-mavx2", "-mfma")),
    InstructionSet("neon", "bf16", {"asimd", "bf16"}, ("-march=armv8.2-a+bf16",)),
    InstructionSet("neon", "fp32", {"asimd"}, ()),
)
PORTABLE = InstructionSet("portable", "fp32", set(), ())


def cpu_info(field: str) -> str:
    found = re.search(rf"^(?:{field})\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""


def available() -> list[InstructionSet]:
    features = set(cpu_info("flags|Features").split())
    return [isa for isa in INSTRUCTION_SETS if isa.needs <= features] or [PORTABLE]


def native_precisions() -> list[str]:
    return sorted({isa.precision for isa in available()}, reverse=True)


def widest_fp32() -> InstructionSet:
    return next(isa for isa in available() if isa.precision == "fp32")


def gflops(bench: Bench, isa: InstructionSet, cpus: Sequence[int] = CPUS) -> float:
    """A low peak would flatter every share of it, so it gets more and shorter repeats."""
    program = bench.compile(f"peak-{isa.name}-{isa.precision}", ["peak.c"], "-fopenmp", *isa.flags)
    threads = {"OMP_NUM_THREADS": str(len(cpus)), "OMP_PROC_BIND": "true"}
    return max(float(execute([*pinned(cpus), program, bench.seconds / 2], threads))
               for _ in range(4 * bench.repeats))
