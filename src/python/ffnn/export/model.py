"""A model as libffnn outlines it (docs/library.md). Only the library reads model files."""

import ctypes
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import numpy as np
from numpy.typing import NDArray

from ffnn import native
from ffnn.tools.errors import Failure, Refusal

Array = NDArray[Any]
Json = dict[str, Any]


@dataclass(frozen=True)
class Scaling:
    """(transform(x / unit) - centre) / spread, for each value. A spread of 0 gives 0."""

    transform: Array
    unit: Array
    centre: Array
    spread: Array

    def of(self, values: Array) -> "Scaling":
        return Scaling(self.transform[values], self.unit[values], self.centre[values],
                       self.spread[values])


@dataclass(frozen=True)
class Features:
    """Each array and list has one entry per raw value."""

    kinds: Array
    scaling: Scaling
    soft_clip: bool
    date_periods: list[float]
    fill: Array
    has_missing: Array
    may_be_missing: Array  # whether it was for any of the model's networks
    knots: list[Array]  # empty for a value with no bins
    bins_continue: bool
    markers: list[list[float]]  # the numbers that mean missing
    holds: Optional[Array]  # the least and the greatest scaled value
    has_calendar: Array
    codes: list[Array]  # a category's code for each level, then for other and missing; -1 for none
    first_input: Array  # where a category's inputs start among the network's
    first_row: Array  # where its embeddings start in the table; -1 if it has none


@dataclass(frozen=True)
class Operation:
    kind: str
    tensors: list[Array]


@dataclass(frozen=True)
class Network:
    features: Features
    operations: list[Operation]
    embeddings: Optional[Array]
    output_activations: Array  # one for each output
    targets: Optional[Scaling]  # of a regression
    share: float
    noise_share: float
    noise: dict[str, float]  # its gain and its least, if the network learnt any


@dataclass(frozen=True)
class ErrorBars:
    """The terms of the formula in docs/maths.md."""

    scaled: bool
    floor: Array
    noise_scale: Array
    spread_scale: Array
    reach: Array
    remote_onset: float
    remote_limit: float
    ranges: Array  # each raw value's least and greatest


@dataclass(frozen=True)
class Model:
    task: str
    input_names: list[str]
    categories: dict[str, list[str]]
    labels: list[str]
    networks: list[Network]  # those that count for anything
    error_bars: Optional[ErrorBars]

    @property
    def lead(self) -> Network:
        return max(self.networks, key=lambda network: network.share)


class Loaded:
    """A model inside the library."""

    def __init__(self, path: Path) -> None:
        self.library, self.handle = native.library, ctypes.c_void_p()
        self.library.ffnn_last_error.restype = ctypes.c_char_p
        self.check(self.library.ffnn_model_load(os.fsencode(path), ctypes.byref(self.handle)))

    def check(self, status: int) -> None:
        if status:
            error = Refusal if status == Refusal.code else Failure
            raise error(os.fsdecode(self.library.ffnn_last_error()))

    def outline(self) -> Json:
        length = ctypes.c_size_t()
        for _ in "measure", "fill":
            text = ctypes.create_string_buffer(length.value + 1)
            self.check(self.library.ffnn_model_outline(
                self.handle, text, ctypes.c_size_t(len(text)), ctypes.byref(length)))
        return dict(json.loads(text.value))

    def tensor(self, name: str, shape: list[int]) -> Array:
        values = np.empty(shape, np.float32)
        self.check(self.library.ffnn_model_tensor(
            self.handle, name.encode(), values.ctypes, ctypes.c_size_t(values.size)))
        return values

    def close(self) -> None:
        self.library.ffnn_model_free(self.handle)


def each(values: list[Json], key: str) -> Array:
    return np.array([value[key] for value in values])


def scaling_of(values: list[Json]) -> Scaling:
    scalings = [value["scaling"] for value in values]
    return Scaling(*(each(scalings, key) for key in ("transform", "unit", "centre", "spread")))


def category_of(value: Json) -> Json:
    return dict(value.get("one_hot") or value.get("embedding") or {})


def features_of(outline: Json, whole: Json) -> Features:
    inputs = outline["inputs"]
    categories = [category_of(value) for value in inputs]
    return Features(
        each(inputs, "kind"), scaling_of(inputs), outline["soft_clip"], outline["date_periods"],
        each(inputs, "fill"), each(inputs, "has_missing"), each(whole["inputs"], "has_missing"),
        knots=[np.array(value.get("knots", [])) for value in inputs],
        bins_continue=outline["bins_continue"],
        markers=[[float(text) for text in value["markers"]] for value in inputs],
        holds=each(inputs, "hold") if "hold" in inputs[0] else None,
        has_calendar=each(inputs, "calendar"),
        codes=[np.array([*c["codes"], c["other"], c["missing"]] if c else [], int)
               for c in categories],
        first_input=np.array([c.get("first", -1) for c in categories]),
        first_row=np.array([c.get("first_row", -1) for c in categories]))


def network_of(outline: Json, whole: Json, loaded: Loaded) -> Network:
    noise_share = outline.get("noise_share", float("noise" in outline))
    return Network(
        features=features_of(outline, whole),
        operations=[Operation(o["kind"], [loaded.tensor(**tensor) for tensor in o["tensors"]])
                    for o in outline["operations"]],
        embeddings=outline["embeddings"] and loaded.tensor(**outline["embeddings"]),
        output_activations=each(outline["outputs"], "activation"),
        targets=scaling_of(outline["outputs"]) if outline["task"] == "regression" else None,
        share=outline.get("share", 1),
        noise_share=noise_share if "error_bars" in whole else 0,
        noise=outline.get("noise", {}))


def error_bars_of(outline: Json) -> ErrorBars:
    bars = outline["error_bars"]
    return ErrorBars(
        bars["scaled"], np.array(bars["floor"]), np.array(bars["noise_scale"]),
        np.array(bars["spread_scale"]), np.array(bars["reach"]), bars["remote_onset"],
        bars["remote_limit"], np.array([v.get("range", [0, 0]) for v in outline["inputs"]]))


def load(path: Path) -> Model:
    loaded = Loaded(path)
    try:
        outline = loaded.outline()
        networks = [network_of(one, outline, loaded) for one in outline.get("members", [outline])]
    finally:
        loaded.close()
    inputs = outline["inputs"]
    return Model(
        task=outline["task"],
        input_names=[value["name"] for value in inputs],
        categories={v["name"]: category_of(v)["levels"] for v in inputs if v["kind"] == "category"},
        labels=[value["name"] for value in outline["outputs"]],
        networks=[n for n in networks if n.share > 0 or n.noise_share > 0],
        error_bars=error_bars_of(outline) if "error_bars" in outline else None)
