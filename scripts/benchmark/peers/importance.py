"""scikit-learn's permutation importance, in place of `ffnn_eval --importance`.

Usage: MODEL DATA SHUFFLES. MODEL is a ReLU classifier with unscaled inputs, whose weights go into
an MLPClassifier. It prints each input's rise in the log loss, as a JSON list.
"""

import json
import sys

import h5py
import numpy as np
import sklearn
from sklearn.inspection import permutation_importance
from sklearn.neural_network import MLPClassifier

from benchmark.peers.pipeline import read
from benchmark.recipe import Array


def load(model: str, x: Array) -> MLPClassifier:
    with h5py.File(model) as file:
        layers = [file[f"layers/{i}"] for i in range(len(file["layers"]))]
        weights = [np.ascontiguousarray(layer["weight"][:].T) for layer in layers]
        biases = [layer["bias"][:] for layer in layers]
    net = MLPClassifier(hidden_layer_sizes=[len(bias) for bias in biases[:-1]])
    net.partial_fit(x[:2], [0, 1], classes=np.arange(len(biases[-1])))
    if len(biases[-1]) == 2:  # for which it has one output, the difference of the two
        weights[-1], biases[-1] = np.diff(weights[-1]), np.diff(biases[-1])
    net.coefs_, net.intercepts_ = weights, biases
    return net


def main(model: str, data: str, shuffles: str) -> None:
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    x, y = read(data)
    found = permutation_importance(load(model, x), x, y.astype(np.intp), scoring="neg_log_loss",
                                   n_repeats=int(shuffles), random_state=0)
    print(json.dumps(found.importances_mean.tolist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
