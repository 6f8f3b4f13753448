"""The time from process start to a saved Fashion-MNIST model of a given accuracy."""

import gzip
import json
import time
from pathlib import Path

import numpy as np

from benchmark import datasets, peak, report, training
from benchmark.bench import CPUS, Bench, BenchmarkError, execute
from benchmark.peers import launch
from benchmark.peers.whole_run import WholeRun
from benchmark.recipe import Recipe

ACCURACY = 0.89
EPOCHS = (3, 4, 5, 6, 7, 8, 10, 15, 20)
# A small network gets there soonest. It uses nothing that the peers' versions lack.
RECIPE = "--hidden 128 --lr 0.004 --dropout 0 --average 0 --validation 0 --label-smoothing 0.1"
IDX_HEADER_BYTES = (16, 8)  # of images, and of labels


def shortest_run(bench: Bench) -> tuple[training.Run, float, float]:
    """The recipe at the fewest epochs that do; its seconds, and its accuracy."""
    def train(epochs: int) -> training.Run:
        return training.train(bench, datasets.fashion(bench, "train"),
                              [*RECIPE.split(), "--epochs", epochs])

    for epochs in EPOCHS:
        run = train(epochs)
        accuracy = json.loads(execute([bench.program("ffnn_eval"), run.folder,
                                       datasets.fashion(bench, "t10k"), "--json"]))["accuracy"]
        if accuracy >= ACCURACY:
            return run, bench.best_time(lambda: train(epochs).seconds), accuracy
    raise BenchmarkError(f"{EPOCHS[-1]} epochs did not reach an accuracy of {ACCURACY}")


def peer_data(bench: Bench) -> Path:
    """The images as uncompressed bytes, which is how ffnn reads them."""
    def write(path: Path) -> None:
        arrays: datasets.Columns = {}
        for prefix, part in (("", "train"), ("test_", "t10k")):
            x, y = (np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=header)
                    for file, header in zip(datasets.fashion_files(bench, part), IDX_HEADER_BYTES))
            arrays |= {f"{prefix}x": x.reshape(len(y), -1), f"{prefix}y": y}
        np.savez(path, allow_pickle=False, **arrays)

    return datasets.cached(bench, "fashion.npz", write)


def same_run(bench: Bench, ours: training.Run, peer: launch.Peer, precision: str) -> WholeRun:
    settings = ours.settings()
    beta1, beta2 = map(float, settings["betas"].split(","))
    recipe = Recipe("race", ours.sizes(), settings["batch-size"], settings["activation"],
                    dropout=settings["dropout"], label_smoothing=settings["label-smoothing"],
                    lr=settings["lr"], betas=(beta1, beta2), weight_decay=settings["weight-decay"])
    return WholeRun(peer.module, precision, recipe, settings["epochs"], ours.summary["train_rows"],
                    settings["schedule"], settings["warmup"], settings["soft-clip"],
                    peer_data(bench), bench.scratch / "peer-model.npz")


def peer_result(bench: Bench, peer: launch.Peer, job: WholeRun) -> tuple[float, float]:
    """Its seconds with its best tuning on all CPUs, and its accuracy."""
    accuracies = []

    def timed(setting: launch.Setting) -> float:
        began = time.monotonic()
        saved, accuracy = launch.results(bench, peer, setting, job)
        accuracies.append(accuracy)
        return saved - began

    return min(bench.best_time(lambda: timed(setting))
               for setting in launch.on_cpus(peer, len(CPUS))), max(accuracies)


def run(bench: Bench) -> None:
    ours, seconds, accuracy = shortest_run(bench)
    peers = {f"{peer.name}, {precision}":
             peer_result(bench, peer, same_run(bench, ours, peer, precision))
             for peer in (launch.JAX, launch.PYTORCH) for precision in peak.native_precisions()}
    report.table(
        [f"Process start to a saved model, {ours.settings()['epochs']} epochs of AdamW", "Seconds",
         "Test accuracy", "Over ffnn's time (target)"],
        [[f"ffnn, {ours.summary['precision']}", report.figure(seconds), f"{accuracy:.4f}", ""],
         *([name, report.figure(theirs), f"{reached:.4f}", report.ratio(theirs, seconds, 3)]
           for name, (theirs, reached) in peers.items())])
