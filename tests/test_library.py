"""libffnn, called from C, C++ and Fortran."""

import re
from pathlib import Path

import numpy as np
import pytest

import onnx_numpy
from models import (BAD_ROW, BUILD, EVERY_CASE, SANITIZE, WITH_BARS, assert_agree, call, caller,
                    execute, probes, spoiled, trained)
from runs import train, write_hdf5
from support import ROOT, command, run


@pytest.mark.parametrize("case", EVERY_CASE)
def test_it_gives_the_bits_of_ffnn_predict(case):
    model = trained(case)
    results = call(model, probes(model))
    predicted = model.predict("probes.csv")
    expected = predicted.get("probability", predicted["prediction"])
    assert results.status == 0
    np.testing.assert_array_equal(results.outputs.astype(expected.dtype).ravel(), expected.ravel())


@pytest.mark.parametrize("case", WITH_BARS)
def test_it_gives_the_deviations_of_ffnn_predict_and_nan_for_an_unusable_row(case):
    model = trained(case)
    rows, bad = spoiled(model)
    deviations = call(model, rows).deviations
    assert np.isnan(deviations[:bad]).all() and (deviations[bad:] > 0).all()
    expected = model.predict("probes.csv", "--std")["std"].reshape(deviations.shape)
    np.testing.assert_array_equal(deviations[bad:], expected[bad:])


def test_single_precision_is_double_precision_rounded():
    model = trained("mixed")
    results = call(model, probes(model).astype(np.float32).astype(float))
    np.testing.assert_array_equal(results.outputs_f32, results.outputs.astype(np.float32))


@pytest.mark.parametrize("case", ["mixed", "transformed", "ordinary", "categories", "blend"])
def test_an_unusable_row_gets_nan_and_spoils_no_other(case):
    model = trained(case)
    rows, bad = spoiled(model)
    results, clean = call(model, rows), call(model, rows[bad:])
    assert (results.status, clean.status) == (BAD_ROW, 0)
    for name in ("outputs", "outputs_f32", "jacobian"):
        assert np.isnan(getattr(results, name)[:bad]).all()
        np.testing.assert_array_equal(getattr(results, name)[bad:], getattr(clean, name))


@pytest.mark.parametrize("value", [1e300, -1e300])
def test_a_value_too_large_for_the_network_is_a_bad_row(value):
    rows = probes(trained("transformed"), 3)
    rows[0, 0] = value
    results = call(trained("transformed"), rows)
    assert results.status == BAD_ROW and np.isnan(results.outputs[0]).all()


def test_an_output_that_overflows_is_a_bad_row():
    x = np.linspace(0, 1, 200)[:, None]
    model = train(write_hdf5("data.h5", x=x, y=np.exp(5 * x)), transform="y=log", hidden="none",
                  soft_clip="off", bins=0, epochs=20, batch_size=20, lr=0.1, threads=1)
    results = call(model, np.array([[0.5], [1e6]]))
    assert results.status == BAD_ROW and list(np.isfinite(results.outputs[:, 0])) == [True, False]


def central_differences(function, rows, steps):
    """[rows][outputs][inputs], with 0 by a missing value and by an input whose step is 0."""
    columns = []
    for step in np.diag(steps):
        above, below = rows + step, rows - step
        width = np.nansum(above - below, axis=1, keepdims=True)
        columns.append((function(above) - function(below)) / np.where(width > 0, width, 1))
    return np.stack(columns, axis=2)


def assert_slopes_agree(actual, expected, tolerance):
    scale = np.abs(expected).max(axis=0) + 1e-300
    np.testing.assert_allclose(actual / scale, expected / scale, rtol=0, atol=tolerance,
                               equal_nan=False)


@pytest.mark.parametrize("case", [case for case in EVERY_CASE if case != "far"])
def test_the_jacobian_matches_finite_differences_in_double_precision(case):
    """Of the exported graph, which can take steps too short to cross a kink."""
    model = trained(case)
    rows = probes(model, 20)
    rows[rows == -999.9] = np.nan  # a step away from a marker is a number
    run("ffnn_export", model.folder, "-o", "model.onnx", "--type", "float64")
    steps = [{"category": 0, "date": 0.1}.get(c["kind"], 1e-6) for c in model.description["inputs"]]
    expected = central_differences(lambda x: onnx_numpy.evaluate("model.onnx", x, np.float64), rows,
                                   steps)
    assert_slopes_agree(call(model, rows).jacobian, expected, 1e-4)


def test_the_jacobian_matches_finite_differences_of_the_library():
    model = trained("ordinary")
    rows = probes(model)
    expected = central_differences(lambda x: call(model, x).outputs, rows, [0.01, 0.3])
    assert_slopes_agree(call(model, rows).jacobian, expected, 2e-3)


def test_a_network_too_wide_for_the_stack():
    x = np.random.default_rng(0).normal(size=(40, 2))
    model = train(write_hdf5("data.h5", x=x, y=x.sum(axis=1)), hidden=14000, bins=0, epochs=1,
                  optimizer="adamw", threads=1)
    assert_agree(call(model, x).outputs[:, 0], model.predict("data.h5")["prediction"].ravel())


@pytest.mark.parametrize("case", ["mixed", "transformed", "blend"])
def test_fortran_gets_what_c_gets(case):
    model = trained(case)
    rows = spoiled(model)[0][::-1].copy()
    fortran, c = call(model, rows, "predict.f90"), call(model, rows)
    for name, expected in vars(c).items():
        np.testing.assert_array_equal(getattr(fortran, name), expected)


def run_silently(program, case, *launcher, **env):
    """Runs a caller that makes its own checks, on enough rows to start threads, some unusable."""
    model = trained(case)
    np.vstack([spoiled(model)[0], probes(model, 600)]).tofile("rows.bin")
    assert execute(*launcher, program, model.model, "rows.bin", env=env) == ""


def test_names_codes_and_wrong_arguments():
    run_silently(caller("arguments.cpp"), "mixed")


def test_a_damaged_header_is_refused_with_nothing_printed_even_at_exit():
    model = trained("mixed").model
    image = bytearray(model.read_bytes())
    image[image.index(b"crc32")] ^= 1
    Path("damaged.h5").write_bytes(image)
    assert execute(caller("arguments.cpp"), model, "damaged.h5",
                   env={"ASAN_OPTIONS": "detect_leaks=0"}) == ""  # HDF5 leaks the header


def test_threads_share_a_model():
    run_silently(caller("threads.c"), "wide", OMP_NUM_THREADS="2")


def test_a_child_that_is_forked_after_a_threaded_call_predicts():
    run_silently(caller("forking.c"), "wide", OMP_NUM_THREADS="2")


@pytest.mark.parametrize("case", ["wide", "transformed", "blend"])
def test_the_callers_float_mode_is_kept_and_changes_no_result(case):
    run_silently(caller("float_mode.c"), case, OMP_NUM_THREADS="2")


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer has its own malloc")
@pytest.mark.parametrize("case", ["mixed", "transformed", "gaussian", "blend"])
def test_a_few_rows_allocate_nothing(case):
    run_silently(caller("allocation.c"), case)


def test_the_static_library_leaves_a_callers_mpi_hdf5_and_names_alone():
    flags = execute("pkg-config", "--cflags", "--libs", "ompi-c", "hdf5", "jansson", "zlib").split()
    launcher = command("", ranks=2)[:-1]
    run_silently(caller("neighbour.c", BUILD / "lib/libffnn.a", *flags, "-lm"), "wide", *launcher,
                 ASAN_OPTIONS="detect_leaks=0")


@pytest.mark.parametrize("library, symbols", [("libffnn.so", "-D"), ("libffnn.a", "-g")])
def test_it_exports_the_header_and_needs_no_mpi_libcsv_or_netcdf(library, symbols):
    header = (ROOT / "include/ffnn/ffnn.h").read_text()
    declared = re.findall(r"FFNN_API [^(\n]*(ffnn_\w+)\(", header)
    listing = execute("nm", symbols, BUILD / "lib" / library)
    assert sorted(re.findall(r"^\w+ [A-Z] (\w+)", listing, re.M)) == sorted(declared)
    assert "H5Fopen" in listing
    assert not re.search(r" U (MPI_|csv_|nc_|_?exit\b|f?puts|printf)", listing)
