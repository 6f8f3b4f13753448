"""Feed-forward neural networks, trained in C on this machine's cores.

    model = ffnn.Regressor().fit(X, y)     # or ffnn.Classifier
    model.save("model.h5")
    ffnn.load("model.h5").predict(X)
"""

import importlib
from typing import TYPE_CHECKING, Any

from ffnn.version import VERSION

if TYPE_CHECKING:
    from ffnn.calls import DataWarning
    from ffnn.datasets import prepare
    from ffnn.estimators import Classifier, Regressor
    from ffnn.model import Model, load

__version__: str = VERSION
__all__ = ["Classifier", "DataWarning", "Model", "Regressor", "load", "prepare"]

# Each is imported when it is first used: only the estimators need scikit-learn, and the commands'
# --help needs no package at all.
HOMES = {"Classifier": "estimators", "Regressor": "estimators", "DataWarning": "calls",
         "Model": "model", "load": "model", "prepare": "datasets"}


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'ffnn' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ffnn.{HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
