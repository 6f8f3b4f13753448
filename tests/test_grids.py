"""Rows on a netCDF grid: --row-dims, a model's dimensions, and predictions put back on the grid."""

import numpy as np
import pytest
import xarray

from grids import write_netcdf
from support import run
from table_files import assert_predicts_from, predict, train, train_linear, write

RNG = np.random.default_rng(0)
LEVELS = np.float32([1000, 850, 500.1])
T = RNG.normal(size=(4, 3, 5, 6))
OUT = RNG.normal(size=(4, 5, 6))
FIELD, SURFACE = "time lev lat lon", "time lat lon"
ROWS = ["--row-dims", "time,lat,lon"]
PROFILES = T.transpose(0, 2, 3, 1).reshape(-1, 3)


def write_grid(path="data.nc", **changes):
    variables = {"lev": ("lev", LEVELS, {"units": "hPa"}), "T": (FIELD, T), "out": (SURFACE, OUT)}
    return write_netcdf(path, **{name: value for name, value in {**variables, **changes}.items()
                                 if value})


def refusal(*arguments):
    return run("ffnn_predict", "ffnn-run", *arguments, code=2).stderr


def on_grid(*arguments):
    run("ffnn_predict", "ffnn-run", *arguments, "-o", "out.nc")
    return xarray.load_dataset("out.nc")


@pytest.mark.parametrize("rows", ["time,lat,lon", "lon,time,lat", "lat", "lev,lon"])
def test_rows_are_those_of_stacking(rows):
    variables = {"a": (FIELD, T), "b": ("lon time lat", OUT.transpose(2, 0, 1)),
                 "c": ("lat lon", OUT[0]), "d": ("time lon", OUT[:, 0]), "e": ("lat", OUT[0, :, 0]),
                 "f": ("", 2.5)}
    write_netcdf(**variables, out=(FIELD, T))
    train_linear("data.nc", "--target", "out", "--features", ",".join(variables),
                 "--row-dims", rows)
    rows, data = rows.split(","), xarray.load_dataset("data.nc")
    lengths = {name: data.sizes[name] for name in rows}
    blocks = [data[name].expand_dims({d: n for d, n in lengths.items() if d not in data[name].dims})
              .transpose(*rows, ...).values.reshape(np.prod([*lengths.values()]), -1)
              for name in variables]
    assert_predicts_from(np.hstack(blocks), "data.nc")


@pytest.mark.parametrize("chunks, level", [((1, 3, 500, 700), 0), ((7, 2, 30, 40), 0),
                                           ((7, 1, 500, 700), 0), ((7, 2, 90, 80), 1)])
def test_large_grids_in_any_chunks(chunks, level):
    train_linear(write_grid(), "--target", "out", *ROWS)
    big = RNG.integers(0, 2, (7, 3, 500, 700), "i1") + np.arange(7.0)[:, None, None, None]
    write_netcdf("big.nc", storage={"T": {"chunksizes": chunks, "zlib": level > 0,
                                          "complevel": level}}, T=(FIELD, big))
    unit = write_netcdf("unit.nc", T=("n lev", np.r_[np.eye(3), np.zeros((1, 3))]))
    *slopes, bias = np.array(predict(unit)["out"], float)
    expected = np.einsum("tlyx,l->tyx", big, np.array(slopes) - bias) + bias
    assert np.abs(on_grid("big.nc").out.values - expected).max() < 1e-4


def test_what_is_an_input_by_default():
    write_grid(lat=("lat", np.arange(5.0), {"bounds": "edges"}), edges=("lat two", np.ones((5, 2))),
               crs=("", 0, {"grid_mapping_name": "mercator"}), co2=("", 400.0))
    printed = train("data.nc", "--target", "out", *ROWS).stdout
    assert "T: (time 4, lev 3, lat 5, lon 6) float64 -> 120 rows x 3 columns" in printed
    for line in ["co2, lat", "coordinate): edges", "projection): crs", "dimensions): lev"]:
        assert line in printed


def test_variables_are_matched_by_dimension():
    square = OUT[0, :, :5]
    write_netcdf(a=("k n", square), other=("k", square[0]), out=("n", square[1]))
    train_linear("data.nc", "--target", "out")
    assert_predicts_from(square.T, "data.nc")
    refused = train("data.nc", "--target", "out", "--features", "other", code=2)
    assert "the rows run along the target's dimension n" in refused.stderr


@pytest.mark.parametrize("out, options, expected", [
    ((FIELD, T), [], "4 rows of 90 targets, or a row for each place. Say which: "
                     "--row-dims time,lat,lon"),
    (("lev ncol", T[0, :, 0]), [], "--row-dims ncol"),
    ((FIELD, T), ["--row-dims", "latitude"], "no dimension 'latitude' for --row-dims. It has: "),
    ((FIELD, T), ["--row-dims", "lat,lat"], "twice"),
], ids=range(4))
def test_the_rows_are_never_guessed(out, options, expected):
    assert expected in train(write_grid(out=out), "--target", "out", *options, code=2).stderr


def test_only_netcdf_has_dimensions():
    refused = train(write("a,y\n1,2\n3,4\n"), "--target", "y", *ROWS, code=2)
    assert "--row-dims is for netCDF" in refused.stderr


@pytest.mark.parametrize("features, used", [("T", [0, 1, 2]), ("T[0],T[1]", [0, 1])])
def test_later_files_are_put_right(features, used):
    train_linear(write_grid(), "--target", "out", "--features", features, *ROWS)
    for changes in [
        {"T": ("time lat lon lev", T.transpose(0, 2, 3, 1))},
        {"T": ("lon lat lev time", T.T)},
        {"T": (FIELD, T[:, ::-1]), "lev": ("lev", LEVELS[::-1])},
        {"T": (FIELD, T[:, [1, 0, 0, 2]]), "lev": ("lev", [850, 1000, 925, 500.1])},
        {"T": ("time p lat lon", T), "p": ("p", 100 * LEVELS, {"units": "Pa"})},
        {"T": ("station lev", PROFILES), "out": None},
        {"lev": None},
    ]:
        assert_predicts_from(PROFILES[:, used], write_grid("later.nc", **changes))


def test_later_files_that_cannot_be_put_right():
    train(write_grid(), "--target", "out", *ROWS)
    for changes, expected in [
        ({"lev": ("lev", [1000.0, 700, 500.1])}, "no value at lev = 850 hPa"),
        ({"lev": ("lev", LEVELS, {"units": "m"})}, "is in m, and in training it was in hPa"),
        ({"T": ("time band lat lon", T)}, "lacks the dimension lev"),
        ({"T": ("member " + FIELD, [T, T])}, "has the dimension member"),
        ({"T": (FIELD, T[:, :2]), "lev": None}, "2 values along lev where the model has 3"),
    ]:
        assert expected in refusal(write_grid("later.nc", **changes))


def test_predictions_lie_on_the_grid():
    holed = T.copy()
    holed[:, :, 0, :2] = holed[:, 0, 1] = np.nan
    write_grid(T=(FIELD, holed), out=(SURFACE, OUT, {"coordinates": "depth", "units": "W m-2"}),
               heat=(FIELD, T, {"units": "K/s", "long_name": "Heating"}),
               time=("time", np.arange(4), {"units": "days since 2001-01-01"}),
               lat=("lat", np.float32([1, 2, 3, 4, 5.1])), depth=("lon lat", OUT[0].T))
    train("data.nc", "--target", "heat,out", *ROWS)
    source, found = xarray.load_dataset("data.nc"), on_grid("data.nc", "--keep", "out")
    rows = {name: np.array(values, float) for name, values in predict("data.nc").items()}
    for name, values in [("out", found.out), ("heat[1]", found.heat[:, 1])]:
        expected = rows[name].reshape(4, 5, 6)
        expected[:, 0, :2] = np.nan
        np.testing.assert_allclose(values, expected, rtol=1e-12)
    xarray.testing.assert_identical(xarray.ones_like(found.heat), xarray.ones_like(source.heat))
    np.testing.assert_array_equal(found.input_out, OUT)


def test_files_are_joined_along_the_first_dimension():
    def part(day, lat=0):
        return write_grid(f"{day}.nc", lat=("lat", lat + np.arange(5.0)),
                          time=("time", 24 * np.arange(4), {"units": f"hours since 2001-1-{day}"}))

    train(part(1), "--target", "out", *ROWS)
    xarray.testing.assert_equal(on_grid(part(1), part(5)),
                                xarray.concat([on_grid(part(1)), on_grid(part(5))], "time"))
    assert "differ in lat" in refusal(part(1), part(5, lat=1), "-o", "out.nc")


def test_classes_keep_their_flags():
    flags = {"flag_values": [10, 30], "flag_meanings": "sea ice"}
    train(write_grid(out=(SURFACE, np.where(OUT > 0, 10, 30), flags)), "--target", "out", *ROWS)
    found = on_grid("data.nc")
    assert (found.out.flag_meanings, list(found.out.flag_values)) == ("ice sea", [30, 10])
    np.testing.assert_array_equal(found.out, np.where(found.p_sea > found.p_ice, 10, 30))


def test_a_table_is_written_along_one_dimension():
    train(write("id,a,km/h\np,1,2.5\nq,2,4.5\nr,3,5\n"), "--target", "km/h", "--features", "a")
    found = on_grid("table.csv", "--keep", "id")
    assert found.km_h.dims == ("row",) and list(found.id) == ["p", "q", "r"]
    np.testing.assert_allclose(found.km_h, np.array(predict("table.csv")["km/h"], float))


def test_a_held_out_file_may_be_of_stations():
    write_grid("stations.nc", T=("station lev", PROFILES[:7]), out=("station", OUT.ravel()[:7]))
    trained = train(write_grid(), "--target", "out", "--features", "T", *ROWS,
                    "--validation-data", "stations.nc")
    assert "120 training rows, 7 for validation" in trained.stdout
    assert "no dimension 'lat'" in refusal("stations.nc", "--row-dims", "lat")
