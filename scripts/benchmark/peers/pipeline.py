"""What a user would write in place of ffnn_prepare, ffnn_predict and ffnn_eval.

Usage: prepare CSV OUT.h5 | predict MODEL DATA OUT | eval MODEL DATA. Each job imports only what it
needs, because the imports are part of its time. MODEL is a ReLU classifier with unscaled inputs.
"""

import json
import sys

import h5py
import numpy as np

from benchmark.recipe import Array

CHUNK_ROWS = 4096  # keeps the activations in cache


def read(path: str) -> tuple[Array, Array]:
    if path.endswith(".h5"):
        with h5py.File(path) as file:
            return file["x"][:], file["y"][:]
    import pandas
    table = pandas.read_csv(path, dtype=np.float32, na_filter=False)
    y = table.pop("y")
    return table.to_numpy(), y.to_numpy()


def write_hdf5(path: str, **columns: Array) -> None:
    with h5py.File(path, "w") as file:
        file.update(columns)


def probabilities(model: str, x: Array) -> Array:
    import torch
    with h5py.File(model) as file:
        *hidden, last = ([torch.from_numpy(file[f"layers/{i}/{part}"][:])
                          for part in ("weight", "bias")] for i in range(len(file["layers"])))

    def forward(rows: torch.Tensor) -> torch.Tensor:
        for layer in hidden:
            rows = torch.nn.functional.linear(rows, *layer).relu_()
        return torch.nn.functional.linear(rows, *last).softmax(1)

    with torch.inference_mode():
        chunks = torch.from_numpy(x).split(CHUNK_ROWS)
        return np.asarray(torch.cat([forward(rows) for rows in chunks]))


def prepare(data: str, out: str) -> None:
    x, y = read(data)
    write_hdf5(out, x=x, y=y)


def predict(model: str, data: str, out: str) -> None:
    p = probabilities(model, read(data)[0])
    if out.endswith(".h5"):
        write_hdf5(out, prediction=p.argmax(1), probability=p)
    else:
        import pandas
        columns = {f"p_{label}": column for label, column in enumerate(p.T)}
        pandas.DataFrame({"prediction": p.argmax(1), **columns}).to_csv(out, index=False)


def evaluate(model: str, data: str) -> None:
    x, y = read(data)
    p = probabilities(model, x)
    of_label = p[np.arange(len(y)), y.astype(np.intp)]
    print(json.dumps({"accuracy": float(np.mean(p.argmax(1) == y)),
                      "log_loss": float(-np.log(of_label).mean(dtype=np.float64))}))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["prepare", *paths]:
            prepare(*paths)
        case ["predict", *paths]:
            predict(*paths)
        case ["eval", *paths]:
            evaluate(*paths)
        case _:
            sys.exit(__doc__)
