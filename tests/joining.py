"""A model of several networks, put together from single ones as docs/formats.md describes it."""

import json
import shutil
import zlib

import h5py
import numpy as np

from runs import Run

COLUMNS = ["task", "inputs", "targets", "missing", "labels", "weight", "reading_version",
           "not_missing", "reading"]


def put(file, name, value):
    value = np.bytes_(json.dumps(value)) if isinstance(value, dict) else np.asarray(value, float)
    if name in file:
        del file[name]
    kind = h5py.string_dtype("utf-8", len(value)) if value.dtype.kind == "S" else float
    file[name] = np.array(value, kind)
    file[name].attrs["crc32"] = zlib.crc32(value.tobytes())


def join(folder, members, shares, noise_shares=None, **bars):
    """`members` are runs, and `bars` the arrays under /error_bars."""
    folder.mkdir()
    shutil.copy(members[0].folder / "settings.json", folder)
    whole = {key: members[0].description[key] for key in COLUMNS} | {"members": len(members)}
    with h5py.File(folder / "model.h5", "w") as file:
        file.attrs.update(format="ffnn-model", format_version=2, requires="members")
        put(file, "description", whole | ({"error_bars": {"scaled": True}} if bars else {}))
        put(file, "shares", shares)
        put(file, "noise_shares", noise_shares or [0] * len(members))
        for name, values in bars.items():
            put(file, f"error_bars/{name}", values)
        for i, member in enumerate(members):
            group = file.create_group(f"members/{i}")
            with h5py.File(member.model) as single:
                for name in "features", "targets", "layers":
                    single.copy(name, group)
            put(group, "description", {key: value for key, value in member.description.items()
                                       if key not in [*COLUMNS, "error_bars"]})
    return Run(folder)
