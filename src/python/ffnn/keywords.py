"""ffnn_train's options as keywords. C has the table of them, and checks their values."""

import json
import math
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ffnn import native
from ffnn.calls import Call
from ffnn.tools.command import suggestion

TABLE: dict[str, dict[str, str]] = json.loads(Call().here(native.keywords))


def in_groups(*groups: str) -> list[str]:
    return [keyword for keyword, about in TABLE.items() if about["group"] in groups]


def check_known(given: Iterable[str], known: Collection[str], taker: str) -> None:
    for keyword in given:
        if keyword not in known:
            hint = suggestion(keyword, list(known), f"help(ffnn.{taker}) lists them")
            raise TypeError(f"{taker} got an unexpected keyword argument {keyword!r}; {hint}")


def plain(value: Any) -> Any:
    """As JSON can hold it. A mapping stands for a list of NAME=VALUE."""
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [plain(item) for item in value]
    if isinstance(value, (bool, int)) or isinstance(value, float) and math.isfinite(value):
        return value
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def typed(candidate: Any) -> str:
    """One of `tries`, as it would be typed after --try."""
    if not isinstance(candidate, Mapping):
        return str(candidate)
    check_known(candidate, TABLE, "Regressor")
    words = []
    for keyword, value in candidate.items():
        value = plain(value)
        text = ",".join(map(str, value)) or "none" if isinstance(value, list) else str(value)
        words.append(f"--{TABLE[keyword]['option']}={text}")
    return " ".join(words)


def options_of(given: Mapping[str, Any]) -> dict[str, Any]:
    """By the options' own names, without those that are unset."""
    options = {TABLE[keyword]["option"] if keyword in TABLE else keyword: plain(value)
               for keyword, value in given.items() if value is not None}
    if "try" in options:
        tries = given["tries"]
        options["try"] = [*map(typed, [tries] if isinstance(tries, (str, Mapping)) else tries)]
    return options


def encode(options: Mapping[str, Any]) -> bytes:
    return json.dumps(options).encode()
