"""Measuring the memory of a program."""

from benchmark.bench import Bench

MB = 1e6


class MemoryMeter:
    """Collects the peak resident memory of each process started under `wrapper`."""

    def __init__(self, bench: Bench) -> None:
        self.log = bench.empty_folder("memory") / "bytes"
        self.wrapper = [bench.compile("peak_memory", ["peak_memory.c"]), self.log]

    def megabytes(self) -> list[float]:
        return [int(line) / MB for line in self.log.read_text().split()]
