"""What a netCDF file's variables mean: formats, packing, times, classes and units."""

import fcntl
import gzip
import json
import os
import socket
from pathlib import Path

import cftime
import netCDF4
import numpy as np
import pytest

from grids import write_netcdf
from support import run
from table_files import assert_predicts_from, predict, train, train_linear, write, write_hdf5

RNG = np.random.default_rng(0)
X = RNG.normal(size=(24, 3))
Y = RNG.normal(size=24)
CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]


def refusal(*arguments):
    return run("ffnn_predict", "ffnn-run", *arguments, code=2).stderr


def train_on_a():
    train(write_hdf5(a=Y, y=Y), "--features", "a")


def as_read(values, **attributes):
    """A variable as text, once train_on_a has made a model."""
    write_netcdf(a=("n", np.zeros(len(values))), v=("n", values, attributes))
    return predict("data.nc", "--keep", "v")["v"]


@pytest.mark.parametrize("form", [*CLASSIC, "NETCDF4", "NETCDF4_CLASSIC"])
@pytest.mark.parametrize("unlimited", [None, "n"])
def test_every_format(form, unlimited):
    train_linear(write_netcdf("data.nc", form, unlimited, x=("n k", X), y=("n", Y)))
    assert_predicts_from(X, "data.nc")


@pytest.mark.parametrize("form", CLASSIC)
def test_a_file_that_is_cut_short(form):
    train_on_a()
    shorts = ("n", np.arange(25, dtype="i2"), {"units": "m"})
    for unlimited, others in [(None, {}), ("n", {}), ("n", {"b": shorts})]:
        content = Path(write_netcdf("data.nc", form, unlimited, a=shorts, **others)).read_bytes()
        assert len(predict("data.nc")["y"]) == 25
        for length in [content.rindex(b"\0\x18") + 1, 40]:
            assert "cut short" in refusal(write(content[:length], "cut.nc"))
    assert "gunzip" in refusal(write(gzip.compress(content), "data.nc.gz"))


def test_a_lock_does_not_block_reading():
    with open(write_netcdf(x=("n k", X), y=("n", Y)), "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        train_linear("data.nc")
        assert_predicts_from(X, "data.nc")


def test_a_name_like_an_address_is_only_a_file():
    train_on_a()
    with socket.create_server(("127.0.0.1", 0)) as server:
        name = f"http://127.0.0.1:{server.getsockname()[1]}/data.nc"
        assert "No such file" in refusal(name)
        os.makedirs(os.path.dirname(name))
        for form in ["NETCDF3_CLASSIC", "NETCDF4"]:
            os.rename(write_netcdf("data.nc", form, a=("n", Y)), name)
            assert len(predict(name)["y"]) == 24
        run("ffnn_predict", "ffnn-run", name, "-o", name + ".nc")
        assert Path(name + ".nc").exists()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_packing_and_fill_values():
    train_on_a()
    packed = {"scale_factor": 0.5, "add_offset": 10.0}
    shorts = np.int16([2, 4, -1, 900])
    assert as_read(shorts, **packed, _FillValue=-1, valid_max=np.int16(800)) == ["11", "12", "", ""]
    assert as_read(shorts, **packed, valid_range=[11.0, 400.0]) == ["11", "12", "", ""]
    assert as_read(np.float32([1, 9.96921e36, -9.9]), missing_value=-9.9) == ["1", "", ""]
    assert as_read(np.int8([-127, -1]), _Unsigned="true", _FillValue=-1) == ["129", ""]


def test_bytes_that_were_never_written():
    train_on_a()
    with netCDF4.Dataset(write_netcdf(other=("n", Y)), "a") as f:
        f.createVariable("a", "i1", ["n"], chunksizes=[4])[:8] = 1
    assert "never written" in refusal("data.nc")


@pytest.mark.parametrize("calendar, units, first", [
    ("standard", "hours since 1-1-1 00:00:0.0", 17_000_000),
    ("proleptic_gregorian", "days since 0001-01-01", 700_000),
    ("gregorian", "minutes since 2000-03-01T06:30:00Z", 0),
    ("standard", "days since 1990-01-01 12:00:00 -06:00", -400),
    ("julian", "days since 1900-02-28", 0),
    ("noleap", "days since 1850-01-01", 55_000),
])
def test_times_become_dates(calendar, units, first):
    train_on_a()
    steps = first + np.arange(0, 3000, 7.25)
    dates = cftime.num2date(steps, units, calendar, only_use_cftime_datetimes=True)
    if calendar == "julian":
        dates = [date.change_calendar("proleptic_gregorian") for date in dates]
    found = [text.rstrip("Z") for text in as_read(steps, units=units, calendar=calendar)]
    np.testing.assert_array_equal(np.array(found, "M8[s]"),
                                  np.array([date.isoformat() for date in dates], "M8[s]"))


def test_other_calendars():
    train_on_a()
    days = {"units": "days since 2001-01-01"}
    assert as_read([0, 359, 360], **days, calendar="360_day") == [
        "2001-01-01", "2001-12-30", "2002-01-01"]
    assert as_read([60, 366], **days, calendar="all_leap") == ["2001-03-01", "2002-01-01"]
    assert as_read([1.5], units="months since 2001-01-01") == ["1.5"]
    write_netcdf(a=("n", Y, {**days, "calendar": "martian"}))
    assert "the calendar 'martian'" in refusal("data.nc")


def test_files_count_time_from_their_own_origins():
    days = np.arange(24.0)
    paths = [write_netcdf(f"{i}.nc", t=("n", steps, {"units": units}), y=("n", Y))
             for i, (steps, units) in enumerate([(days, "days since 2020-01-01"),
                                                 (24 * (days - 31), "hours since 2020-02-01")])]
    assert "dates: t" in train(*paths, "--target", "y").stdout
    assert predict(paths[0]) == predict(paths[1])


@pytest.mark.parametrize("trained, later, values", [
    ("K", "degC", Y - 273.15), ("degrees_Celsius", "degF", Y * 1.8 + 32), ("Pa", "hPa", Y / 100),
    ("m s-1", "m/s", Y), ("m s**-1", "km/h", Y * 3.6), ("kg kg-1", "g/kg", Y * 1000),
    ("W m^-2", "J/(m2 s)", Y), ("1", "%", Y * 100), ("K/s", "degC day-1", Y * 86400),
    ("psu", "psu", Y), ("meters", "Metre", Y),
], ids=range(11))
def test_other_units_are_converted(trained, later, values):
    train_linear(write_netcdf(a=("n", Y, {"units": trained}), y=("n", Y)), "--target", "y")
    assert_predicts_from(Y, write_netcdf("later.nc", a=("n", values, {"units": later})))


@pytest.mark.parametrize("trained, later", [("mm/day", "kg m-2 s-1"), ("kg/kg", "ppmv"),
                                            ("1e-3", "1"), ("m", "furlong")])
def test_units_of_something_else_are_refused(trained, later):
    train(write_netcdf(a=("n", Y, {"units": trained}), y=("n", Y)), "--target", "y")
    write_netcdf(a=("n", Y, {"units": later}))
    assert f"is in {later}, and in training it was in {trained}" in refusal("data.nc")


def test_a_target_is_scored_in_its_trained_units():
    train(write_netcdf(a=("n", Y), y=("n", Y, {"units": "m"})), "--target", "y")
    write_netcdf("later.nc", a=("n", Y), y=("n", 100 * Y, {"units": "cm"}))
    errors = [json.loads(run("ffnn_eval", "ffnn-run", path, "--json").stdout)["rmse"]
              for path in ["data.nc", "later.nc"]]
    assert errors[1] == pytest.approx(errors[0])


def test_classes_and_text():
    codes = np.uint8([10, 30] * 12)
    write_netcdf(flag=("n", codes, {"flag_values": codes[:2], "flag_meanings": "sea ice"}),
                 string=("n", ["p", "qq"] * 12), x=("n k", X),
                 chars=("n length", np.array([b"u", b"vvv"] * 12).view("S1").reshape(24, 3)))
    with netCDF4.Dataset("data.nc", "a") as f:
        kind = f.createEnumType("u1", "sky", {"clear": 10, "cloudy": 30})
        f.createGroup("more").createVariable("enum", kind, ["n"], fill_value=10)[:] = codes
    for target, labels in {"flag": "ice sea", "string": "p qq", "chars": "u vvv",
                           "enum": "clear cloudy"}.items():
        train("data.nc", "--target", target)
        assert list(predict("data.nc"))[1:] == [f"p_{label}" for label in labels.split()]


def test_a_model_of_plain_numbers_gets_the_stored_ones():
    codes = np.arange(24) % 2
    train_linear(write_hdf5(c=codes, t=Y, y=Y), "--target", "y")
    write_netcdf(c=("n", codes, {"flag_values": [0, 1], "flag_meanings": "sea ice"}),
                 t=("n", Y, {"units": "days since 2000-01-01"}))
    assert_predicts_from(np.c_[codes, Y], "data.nc")
