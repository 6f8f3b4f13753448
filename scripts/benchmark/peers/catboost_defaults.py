"""CatBoost with its default settings, on one thread."""

import pandas
from catboost import CatBoostClassifier, CatBoostRegressor

from benchmark.bench import Table


def fit(table: Table, regression: bool) -> None:
    """Categories are one-hot, which is many times faster than CatBoost's own way with them."""
    rows = pandas.read_csv(table.train)
    target = rows.pop(table.target)
    kind = CatBoostRegressor if regression else CatBoostClassifier
    kind(thread_count=1, verbose=False, allow_writing_files=False).fit(
        pandas.get_dummies(rows, dtype=float), target)
