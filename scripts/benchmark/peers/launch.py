"""Starts a peer's processes with the settings that suit it."""

import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from benchmark import peak
from benchmark.bench import CPUS, Bench, Environment, failure, pinned, start

# Without these, every large temporary array is mapped afresh and faults in page by page.
MALLOC = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184:glibc.malloc.hugetlb=1"

XLA_WIDTH = "--xla_cpu_prefer_vector_width=512"
XLA_WITHOUT_YNNPACK = "--xla_cpu_experimental_ynn_fusion_type="


@dataclass(frozen=True)
class Peer:
    name: str
    module: str
    precisions: tuple[str, ...] = ("fp32", "bf16")
    tunings: tuple[Environment, ...] = ({},)
    ranks: int = 1


@dataclass(frozen=True)
class Setting:
    cpus: Sequence[int]
    tuning: Environment


JAX = Peer("JAX", "jax_scan", tunings=({"XLA_FLAGS": XLA_WIDTH},
                                       {"XLA_FLAGS": f"{XLA_WIDTH} {XLA_WITHOUT_YNNPACK}"}))
PYTORCH = Peer("PyTorch", "torch_eager")
SKLEARN = Peer("scikit-learn", "sklearn_mlp", ("fp32",))
DDP = Peer("PyTorch DDP, 2 ranks", "torch_ddp", ranks=2)
SINGLE_PROCESS = (JAX, PYTORCH, SKLEARN)


def on_cpus(peer: Peer, count: int) -> list[Setting]:
    return [Setting(CPUS[:count], tuning) for tuning in peer.tunings]


def settings(peer: Peer, precision: str) -> list[Setting]:
    """Every tuning on all CPUs; then on half of them, a quarter, and so on."""
    if peer.ranks > 1:
        return on_cpus(peer, peer.ranks)
    if precision not in peak.native_precisions():
        return on_cpus(peer, len(CPUS))[:1]
    return [setting for halvings in range(len(CPUS).bit_length())
            for setting in on_cpus(peer, len(CPUS) >> halvings)]


def environment(bench: Bench, threads: int) -> dict[str, str]:
    flush = bench.compile("flush_denormals.so", ["flush_denormals.c"], "-shared", "-fPIC")
    counts = {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL", "OPENBLAS")}
    return {**counts, "GLIBC_TUNABLES": MALLOC, "LD_PRELOAD": str(flush), "JAX_PLATFORMS": "cpu"}


def results(bench: Bench, peer: Peer, setting: Setting,
            job: Callable[[], Iterator[float]]) -> list[float]:
    """What `job` yields on the peer's first rank, until it ends or its alarm goes off."""
    folder = bench.empty_folder("peer")
    (folder / "job").write_bytes(pickle.dumps(job))
    command = [*pinned(setting.cpus), sys.executable, "-m", "benchmark.peers.worker", folder]
    shared = {**environment(bench, max(1, len(setting.cpus) // peer.ranks)), **setting.tuning,
              "WORLD_SIZE": str(peer.ranks), "RENDEZVOUS": str(folder / "rendezvous"),
              "GLOO_SOCKET_IFNAME": "lo"}
    ranks = [start(command, {**shared, "RANK": str(rank)}) for rank in range(peer.ranks)]
    with ThreadPoolExecutor(peer.ranks) as pool:
        errors = [reading.result()[1] for reading in [pool.submit(r.communicate) for r in ranks]]
    codes = [rank.returncode for rank in ranks]
    if any(codes) and -signal.SIGALRM not in codes:
        raise failure(command, max(codes, key=abs), "".join(errors))
    return [float(line) for line in (folder / "rank-0").read_text().split()]
