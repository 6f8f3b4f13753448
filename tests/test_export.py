"""ffnn_export, and what it shares with ffnn_report: the command line and the output file."""

import json
import shutil
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import onnx
import pytest

import onnx_numpy
from grids import write_netcdf
from models import CASES, EVERY_CASE, WITH_BARS, assert_agree, call, probes, spoiled, trained
from runs import train, write_hdf5
from support import run


def onnx_runtime(path, rows, output="outputs"):
    import onnxruntime
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options).run([output], {"rows": rows})[0]


@pytest.fixture(params=[onnx_numpy.evaluate, onnx_runtime], ids=["numpy", "onnxruntime"])
def evaluate(request):
    if request.param is onnx_runtime:
        pytest.importorskip("onnxruntime")
    return request.param


def export(source, *options):
    """Writes model.onnx, has ONNX check it, and returns it with the type of its rows."""
    run("ffnn_export", source, "-o", "model.onnx", *options)
    exported = onnx.load("model.onnx")
    onnx.checker.check_model(exported, full_check=True)
    is_double = exported.graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.DOUBLE
    return exported, np.float64 if is_double else np.float32


@pytest.mark.parametrize("case", EVERY_CASE)
def test_it_agrees_with_the_library_on_good_and_bad_rows(case, evaluate):
    model = trained(case)
    rows, _ = spoiled(model)
    dtype = export(model.folder)[1]
    for some in (rows, rows[-1:]):
        assert_agree(evaluate("model.onnx", some.astype(dtype)),
                     call(model, rows).outputs[-len(some):])


@pytest.mark.parametrize("case", WITH_BARS)
def test_its_deviations_agree_with_the_library_within_and_outside_the_range(case, evaluate):
    model = trained(case)
    exported, dtype = export(model.folder)
    rows = spoiled(model)[0].astype(dtype)
    rows[-9:, 0] = [-1e9, -100, -5, 3, 3.5, 4, 8, 1e3, -999.9 if case == "gaussian" else 0]
    assert [output.name for output in exported.graph.output] == ["outputs", "std"]
    np.testing.assert_allclose(evaluate("model.onnx", rows, output="std"),
                               call(model, rows.astype(float)).deviations, rtol=2e-5)


@pytest.mark.parametrize("case, dtype", [("mixed", "float32"), ("multilabel", "float64")])
def test_a_chosen_type_agrees_with_the_library_in_that_type(case, dtype, evaluate):
    model = trained(case)
    rows = probes(model).astype(dtype)
    assert export(model.folder, "--type", dtype)[1] == np.dtype(dtype)
    outputs = evaluate("model.onnx", rows)
    assert outputs.dtype == dtype
    assert_agree(outputs, call(model, rows.astype(float)).outputs)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_netcdf_file_s_fill_values_are_missing_in_the_library_and_the_graph(dtype, evaluate):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 5)).astype("f4").astype(float)
    fills = [1e20, -999.9, netCDF4.default_fillvals["f4"], np.float32(-99.9), np.float32(-99.9)]
    rows = np.where(rng.random(rows.shape) < 0.2, fills, rows)
    path = write_netcdf(
        a=("row", rows[:, 0], {"_FillValue": 1e20}),
        b=("row", rows[:, 1].astype("f4"), {"missing_value": -999.9}),
        c=("row", rows[:, 2].astype("f4")),
        d=("row level", rows[:, 3:].astype("f4"), {"_FillValue": np.float32(-99.9)}),
        y=("row", rng.normal(size=200)))
    model = train(path, target="y", hidden="8", epochs=1)
    expected = model.predict(path)["prediction"].reshape(-1, 1)
    export(model.folder, "--type", dtype)
    assert np.isfinite(expected).all()
    assert_agree(call(model, rows.astype(dtype).astype(float)).outputs, expected)
    assert_agree(evaluate("model.onnx", rows.astype(dtype)), expected)


def test_codes_that_stand_for_no_category_are_unknown(evaluate):
    model = trained("categories")
    rows = np.array([[code, code] for code in (-1, -7, 0.5, 1e6, 1e30)])
    expected = call(model, rows).outputs
    assert np.isfinite(expected[0]) and np.all(expected == expected[0])
    dtype = export(model.folder)[1]
    assert_agree(evaluate("model.onnx", rows.astype(dtype)), expected)


def test_the_type_is_float64_only_where_float32_would_lose_digits():
    assert export(trained("ordinary").folder)[1] == np.float32
    assert export(trained("far").folder)[1] == np.float64
    said = run("ffnn_export", trained("far").folder, "-o", "x.onnx", "--type", "float32").stdout
    assert "float32 loses digits that matter in offset, far." in said


def test_the_metadata_and_the_shapes():
    model = trained("mixed")
    exported, _ = export(model.checkpoint)
    about = {entry.key: entry.value for entry in exported.metadata_props}
    assert about["task"] == "classification"
    assert json.loads(about["input_names"]) == CASES["mixed"]["features"]
    assert json.loads(about["output_names"]) == ["high", "low", "mid"]
    assert json.loads(about["categories"])["metal"] == ["iron", "tin", "zinc"]
    shapes = {end.name: [d.dim_param or d.dim_value for d in end.type.tensor_type.shape.dim]
              for end in (*exported.graph.input, *exported.graph.output)}
    assert shapes == {"rows": ["batch", 8], "outputs": ["batch", 3]}


def test_a_plain_network_is_its_layers_and_the_guard():
    x = np.random.default_rng(0).normal(size=(50, 2))
    exported, _ = export(train(write_hdf5("data.h5", x=x, y=x[:, 0]), preset="plain", hidden=4,
                               epochs=1).folder)
    assert [node.op_type for node in exported.graph.node] == "MatMul Gemm Relu Gemm Add".split()
    assert '["x[0]", "x[1]"]' in [entry.value for entry in exported.metadata_props]


def refusal(program, *arguments, code=2, **options):
    result = run(program, *arguments, code=code, **options)
    assert result.stderr.startswith(f"{program}: error: ") and result.stderr.count("\n") == 1
    assert not result.stdout and not list(Path().glob("*draft*"))
    return result.stderr


def change_weight(file):
    file["layers/0/weight"][0, 0] += 1


@pytest.mark.parametrize("damage, message", [
    (change_weight, "/layers/0/weight does not match its checksum"),
    (lambda file: file.pop("features/fill"), "/features/fill is missing"),
    (lambda file: file.attrs.modify("format_version", 3), "use a newer ffnn"),
    (lambda file: file.attrs.create("format", "ffnn-dataset"), "not a model or a checkpoint"),
])
def test_a_damaged_model_is_refused_and_the_old_output_kept(damage, message):
    with h5py.File(shutil.copy(trained("ordinary").model, "model.h5"), "r+") as file:
        damage(file)
    Path("model.onnx").write_text("old")
    assert message in refusal("ffnn_export", "model.h5", "-o", "model.onnx")
    assert Path("model.onnx").read_text() == "old"


@pytest.mark.parametrize("size", [0, 100, 3000])
def test_a_model_that_is_cut_short_is_refused(size):
    Path("model.h5").write_bytes(trained("ordinary").model.read_bytes()[:size])
    assert "cut short" in refusal("ffnn_export", "model.h5", "-o", "model.onnx")


@pytest.mark.parametrize("program", ["ffnn_export", "ffnn_report"])
@pytest.mark.parametrize("arguments, message", [
    ([], "name what to read"),
    (["run", "--ouptut", "x"], "did you mean --output?"),
    (["run", "-x"], "unknown option -x"),
    (["run", "-o"], "-o requires argument"),
    (["absent", "-o", "x"], "absent"),
    (["run", "-o", "run"], "not an ordinary file"),
    (["run", "-o", "run/metrics.csv"], "is also an input"),
    (["run", "-o", "run/checkpoint.h5"], "would replace an HDF5 file"),
])
def test_bad_usage(program, arguments, message):
    shutil.copytree(trained("ordinary").folder, "run")
    assert message in refusal(program, *arguments)


def test_an_output_that_cannot_be_written():
    assert "cannot write absent/x.onnx: No such file" in refusal(
        "ffnn_export", trained("ordinary").folder, "-o", "absent/x.onnx", code=1)


@pytest.mark.parametrize("program, package",
                         [("ffnn_export", "onnx"), ("ffnn_report", "matplotlib")])
@pytest.mark.parametrize("module, text, message", [
    ("sitecustomize", "import sys; sys.modules['{}'] = None", "lacks {}. Install with"),
    ("{}", "raise ImportError('broken')", "cannot import {} (broken)"),
])
def test_a_package_that_is_missing_or_broken_is_named(program, package, module, text, message):
    Path(module.format(package) + ".py").write_text(text.format(package))
    env = {"PYTHONPATH": str(Path.cwd()), "PATH": str(Path(sys.executable).parent)}
    assert message.format(package) in refusal(program, "run", "-o", "x", code=1, env=env)
    assert "Examples:" in run(program, "--help", env=env).stdout
