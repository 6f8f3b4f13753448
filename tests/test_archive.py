"""A climate model's archive trains as it lies, exactly as a copy flattened with numpy does."""

import numpy as np
import pytest
import xarray

from grids import write_netcdf
from runs import read_arrays, train, write_hdf5
from support import run

FILES, HELD_OUT, LEVELS, MAP = 24, 4, 4, (6, 8)
COLUMNS = MAP[0] * MAP[1]
LAND = np.random.default_rng(0).random(COLUMNS) < 0.4
INPUTS, TARGETS = ["state_t", "state_q", "sun", "land"], ["tend_q", "tend_t", "flux", "soil"]
SETTINGS = dict(features=",".join(INPUTS), target=",".join(TARGETS), hidden="48,48", epochs=40,
                batch_size=64, precision="fp32")


def draw(file):
    """One time step, with a row for each column of air. Soil has a temperature only on land."""
    rng = np.random.default_rng(file)
    t, q = rng.normal(size=(2, COLUMNS, LEVELS))
    sun = rng.uniform(0, 1, COLUMNS)
    fields = {"state_t": 250 + 10 * t, "state_q": 1e-3 * (5 + q), "sun": 1000 * sun, "land": LAND,
              "tend_q": 1e-8 * (np.tanh(t) - q), "tend_t": 1e-5 * (q + sun[:, None]),
              "flux": 300 * sun * np.where(LAND, 0.6, 1),
              "soil": np.where(LAND, 280 + 5 * t[:, -1] + 10 * sun, np.nan)}
    return {name: values.astype("f4") for name, values in fields.items()}


def in_columns(name, values):
    return ("lev ncol", values.T) if values.ndim == 2 else ("ncol", values)


def on_map(name, values):
    if name == "land":
        return "lat lon", values.reshape(MAP)
    dimensions = "time lev lat lon" if values.ndim == 2 else "time lat lon"
    return dimensions, values.T.reshape(1, *values.shape[1:], *MAP)


def write_archive(arrange, form):
    return [write_netcdf(f"{file:02}.nc", form, **{
        name: (*arrange(name, np.nan_to_num(values, nan=1e20)), {"_FillValue": 1e20})
        for name, values in draw(file).items()}) for file in range(FILES)]


def flattened(files):
    return {name: np.concatenate([draw(file)[name] for file in files]) for name in draw(0)}


@pytest.mark.parametrize("ranks", [None, pytest.param(3, marks=pytest.mark.alone)])
@pytest.mark.parametrize("arrange, form, rows", [(in_columns, "NETCDF3_64BIT_DATA", "ncol"),
                                                 (on_map, "NETCDF4", "time,lat,lon")],
                         ids=["columns", "map"])
def test_the_archive_trains_as_its_flat_copy_does(arrange, form, rows, ranks):
    paths, first_held = write_archive(arrange, form), FILES - HELD_OUT
    truth = flattened(range(first_held, FILES))
    direct = train(*paths[:first_held], row_dims=rows, validation_data="2?.nc", ranks=ranks,
                   out="direct", **SETTINGS)
    flat = train(write_hdf5("flat.h5", **flattened(range(first_held))), ranks=ranks, out="flat",
                 validation_data=write_hdf5("held.h5", **truth), **SETTINGS)
    assert direct.summary["train_rows"] == first_held * COLUMNS
    assert direct.summary["validation_rows"] == HELD_OUT * COLUMNS
    np.testing.assert_equal(read_arrays(direct.model, "layers"), read_arrays(flat.model, "layers"))

    run("ffnn_predict", "direct", *paths[first_held:], "-o", "out.nc")
    found = xarray.load_dataset("out.nc")
    for name in TARGETS:
        values = found[name].transpose(*rows.split(","), ...).values.reshape(truth[name].shape)
        assert np.nanmean((values - truth[name]) ** 2) < 0.03 * np.nanvar(truth[name]), name
