"""Reading a model file, which docs/formats.md describes."""

import io
import json
import zlib
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, Optional

import h5py
import numpy as np
from numpy.typing import NDArray

from ffnn_tools import files
from ffnn_tools.errors import Refusal

Array = NDArray[Any]
DATE_PARTS = 6


class Transform(IntEnum):
    NONE = 0
    LOG = 1
    ASINH = 2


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
    fill: Array
    has_missing: Array
    knots: list[Array]  # empty for a value with no bins
    codes: list[Array]  # a category's one-hot input for each level, then for other and missing

    def input_count(self) -> int:
        numbers = self.kinds != "category"
        return int(np.sum(numbers) + DATE_PARTS * np.sum(self.kinds == "date")
                   + np.sum(self.has_missing[numbers]) + sum(len(k[1:]) for k in self.knots)
                   + sum(codes.max(initial=-1) + 1 for codes in self.codes))


@dataclass(frozen=True)
class Layer:
    weight: Array  # [outputs, inputs]
    bias: Array
    norm: tuple[Array, ...]  # layer norm's weight and bias, or nothing


@dataclass(frozen=True)
class Model:
    task: str
    input_names: list[str]
    categories: dict[str, list[str]]
    labels: list[str]
    features: Features
    layers: list[Layer]
    activation: str
    output_activation: str
    targets: Optional[Scaling]  # of a regression


def read_checked(file: h5py.File, name: str, *shape: int) -> Array:
    values = np.asarray(file[name][...])
    if values.shape != shape:
        raise ValueError(f"the shape of {name} disagrees with the rest of the file")
    if zlib.crc32(values.tobytes()) != file[name].attrs["crc32"]:
        raise ValueError(f"{name} does not match its checksum")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise ValueError(f"{name} is not finite")
    return values


def read_scaling(file: h5py.File, group: str, count: int) -> Scaling:
    return Scaling(*(read_checked(file, f"{group}/{part}", count)
                     for part in ("transform", "unit", "centre", "spread")))


def read_ragged(file: h5py.File, name: str, lengths: Array) -> list[Array]:
    return np.split(read_checked(file, name, lengths.sum()), np.cumsum(lengths)[:-1])


def read_features(file: h5py.File, about: dict[str, Any]) -> Features:
    columns = [column for column in about["inputs"] for _ in range(column["width"])]
    kinds = np.array([column["kind"] for column in columns])
    fill, has_missing, bins, other, missing = (
        read_checked(file, f"/features/{name}", len(columns))
        for name in ("fill", "has_missing", "bin_count", "other_code", "missing_code"))
    levels = read_ragged(file, "/features/level_codes",
                         np.array([len(c["levels"]) for c in columns]) * (kinds == "category"))
    codes = [np.append(levels[i], [other[i], missing[i]] if kind == "category" else []).astype(int)
             for i, kind in enumerate(kinds)]
    knots = read_ragged(file, "/features/knots", (bins + (bins > 0)).astype(int))
    return Features(kinds, read_scaling(file, "/features", len(columns)), about["soft_clip"], fill,
                    has_missing != 0, knots, codes)


def read_layer(file: h5py.File, about: dict[str, Any], i: int) -> Layer:
    inputs, outputs, *later = about["sizes"][i:]
    norm = ("norm_weight", "norm_bias") if about["layer_norm"] and later else ()
    return Layer(read_checked(file, f"/layers/{i}/weight", outputs, inputs),
                 read_checked(file, f"/layers/{i}/bias", outputs),
                 tuple(read_checked(file, f"/layers/{i}/{name}", outputs) for name in norm))


def read_model(file: h5py.File) -> Model:
    about = json.loads(read_checked(file, "/description").item())
    features, labels = read_features(file, about), about["labels"]
    if features.input_count() != about["sizes"][0] or len(labels) != about["sizes"][-1]:
        raise ValueError("its description disagrees with itself")
    return Model(
        task=about["task"],
        input_names=[c["name"] if c["width"] == 1 else f"{c['name']}[{i}]"
                     for c in about["inputs"] for i in range(c["width"])],
        categories={c["name"]: c["levels"] for c in about["inputs"] if c["kind"] == "category"},
        labels=labels,
        features=features,
        layers=[read_layer(file, about, i) for i in range(len(about["sizes"]) - 1)],
        activation=about["activation"],
        output_activation=about["output_activation"],
        targets=(read_scaling(file, "/targets", len(labels))
                 if about["task"] == "regression" else None))


def locate(path: Path) -> Path:
    return path / "model.h5" if path.is_dir() else path


def load(path: Path) -> Model:
    try:
        file = h5py.File(io.BytesIO(files.read(path)), "r")
    except (OSError, ValueError, OverflowError) as error:
        raise Refusal(f"{path} is damaged or cut short, or is not an HDF5 file") from error
    try:
        with file:
            if file.attrs.get("format") not in (b"ffnn-model", b"ffnn-checkpoint",
                                                "ffnn-model", "ffnn-checkpoint"):
                raise Refusal(f"{path} is not a model or a checkpoint")
            files.check_version(path, int(file.attrs.get("format_version", 0)))
            return read_model(file)
    except ValueError as error:
        raise Refusal(f"{path} is damaged: {error}") from error
    except (LookupError, OSError, RuntimeError, TypeError) as error:
        raise Refusal(f"{path} is damaged: a part of it is missing or unreadable") from error
