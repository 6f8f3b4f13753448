"""The test error of scikit-learn's default models on a table."""

import warnings
from typing import Any

import numpy as np
import pandas
from joblib import Parallel, delayed
from sklearn.compose import (TransformedTargetRegressor, make_column_selector,
                             make_column_transformer)
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmark.bench import Table


def features() -> Any:
    """Numbers are imputed and standardised, and categories are one-hot."""
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
         make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False))


def mlp(regression: bool, seed: int) -> Any:
    if regression:
        return TransformedTargetRegressor(MLPRegressor(random_state=seed),
                                          transformer=StandardScaler())
    return MLPClassifier(random_state=seed)


def boosting(regression: bool, seed: int) -> Any:
    kind = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
    return kind(random_state=seed)


def error(model: Any, table: Table, regression: bool) -> float:
    """RMSE, or the share of wrong labels."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    train, test = (pandas.read_csv(path) for path in (table.train, table.test))
    train_y, test_y = (part.pop(table.target).to_numpy() for part in (train, test))
    predicted = make_pipeline(features(), model).fit(train, train_y).predict(test)
    return float(np.sqrt(np.mean((predicted - test_y) ** 2)) if regression
                 else np.mean(predicted != test_y))


def mean_errors(table: Table, regression: bool, seeds: range) -> tuple[float, float]:
    """Those of the MLP and of HistGradientBoosting."""
    errors = Parallel(n_jobs=-1)(delayed(error)(make(regression, seed), table, regression)
                                 for make in (mlp, boosting) for seed in seeds)
    of_mlp, of_boosting = np.reshape(errors, (2, -1)).mean(axis=1)
    return of_mlp, of_boosting
