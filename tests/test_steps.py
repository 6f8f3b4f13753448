"""Whole runs against the numpy reference: optimisers, schedules, batches, shapes and precisions."""

from pathlib import Path

import numpy as np
import pytest

from problems import (assert_follows, check_against_reference, initial_weights, make_problem,
                      reference_run, train_plainly)
from reference import Reference
from runs import assert_close, assert_identical, each_case, read_arrays

SMALL = dict(task="classification", hidden="19,33", activation="tanh", epochs=4, batch_size=16)


@each_case(
    dict(lr=0.3),
    dict(lr=0.1, momentum=0.9, weight_decay=0.05),
    dict(lr=0.1, momentum=0.8, nesterov=True, weight_decay=0.05, layer_norm=True),
    dict(lr=0.3, clip_norm=0.4, weight_decay=0.05),
    dict(lr=0.3, schedule="linear", warmup=0.4),
    dict(lr=0.3, schedule="cosine", warmup=0.1),
    dict(lr=0.3, dropout=0.3, seed=5),
    dict(lr=0.01, optimizer="adamw"),
    dict(lr=0.01, optimizer="adamw", sparsity=0.8, schedule="linear"),
    dict(lr=0.01, optimizer="adamw", betas="0.8,0.9", weight_decay=0.5, clip_norm=0.4,
         layer_norm=True, dropout=0.2),
    dict(lr=0.02, optimizer="muon", momentum=0.95, sparsity=0.3),
    dict(lr=0.02, optimizer="muon", momentum=0.8, weight_decay=0.5, clip_norm=0.4, layer_norm=True),
)
def test_update_rules(case):
    check_against_reference(make_problem("classification", weighted=True), **SMALL | case)


@each_case(dict(lr=0.3), dict(lr=0.02, optimizer="muon", momentum=0.9, layer_norm=True))
def test_the_model_is_the_running_average_of_the_weights(case):
    data = make_problem("classification")
    settings = SMALL | dict(batch_size="all", epochs=24) | case
    average = initial = initial_weights(data, **settings)
    for step in range(1, 25):
        weights, _ = Reference(**settings | dict(epochs=step)).train(initial, **data)
        reach = 0.5 * step
        share = min(1, 1 / reach) if reach <= 8 else 4 / reach * (step % 4 == 0)
        average = {name: (1 - share) * average[name] + share * weights[name] for name in weights}
    run = train_plainly(data, average=0.5, **settings)
    assert_close(read_arrays(run.model, "layers"), average, 1e-4)


@each_case(
    dict(rows=2, inputs=1, outputs=1, hidden="1"),
    dict(rows=30, inputs=3, outputs=2, hidden="none"),
    dict(rows=7, inputs=17, outputs=1, hidden="3,1,2", batch_size=1),
    dict(rows=131, inputs=33, outputs=19, hidden="67,15,129", batch_size=50),
    dict(rows=257, inputs=4, outputs=2, hidden="16,128", batch_size=256),
    dict(rows=70, inputs=1301, outputs=3, hidden="53,300", batch_size=33),
    dict(rows=20, inputs=6, outputs=70, hidden=",".join(["5"] * 12), layer_norm=True),
    dict(rows=9001, inputs=3, outputs=2, hidden="9,20", layer_norm=True, dropout=0.1),
    dict(rows=9001, inputs=3, outputs=2, hidden="9", batch_size=4500, momentum=0.9),
)
def test_shapes(case):
    data = make_problem("regression", *(case.pop(size) for size in ["rows", "inputs", "outputs"]))
    check_against_reference(data, task="regression", activation="silu", lr=0.05, epochs=3, **case)


@pytest.mark.parametrize("hidden", ["70,70", "150,21,90", "1,3"])
def test_muon_on_square_tall_and_wide_matrices(hidden):
    check_against_reference(make_problem("regression", rows=300, inputs=37, outputs=9), 1e-4,
                            task="regression", hidden=hidden, activation="tanh", optimizer="muon",
                            momentum=0.9, lr=0.02, epochs=3)


def test_portable_kernels():
    data = make_problem("classification")
    settings = SMALL | dict(optimizer="muon", momentum=0.9, lr=0.02, layer_norm=True, dropout=0.1)
    run = train_plainly(data, isa="portable", **settings)
    assert run.summary["isa"] == "portable"
    assert_follows(run, reference_run(data, **settings))


@each_case(
    dict(hidden="none"),
    dict(hidden="19,33", batch_size=21),
    dict(hidden="64,7,130", layer_norm=True, dropout=0.2),
    dict(hidden="19,33", optimizer="muon", momentum=0.9, lr=0.02),
    dict(hidden="9", rows=4500),
)
def test_bf16_rounds_the_operands_of_products_and_nothing_else(case):
    """Now and then float32 and float64 round to different bf16 values, so the match is not exact,
    but it is far closer than bf16 is to full precision."""
    data = make_problem("classification", rows=case.pop("rows", 41), inputs=21)
    settings = dict(task="classification", activation="tanh", lr=0.3, epochs=2) | case
    initial = initial_weights(data, **settings)
    exact, rounded = (Reference(precision=precision, **settings).train(initial, **data)[0]
                      for precision in ["fp32", "bf16"])
    run = train_plainly(data, precision="bf16", **settings)
    assert run.summary["precision"] == "bf16"
    for name, values in run.weights.items():
        effect = np.linalg.norm(exact[name] - rounded[name])
        assert np.linalg.norm(values - rounded[name]) < 0.3 * effect, name


@pytest.mark.parametrize("task, kind, preset, with_native_bf16", [
    ("classification", "u1", "default", "bf16"),
    ("classification", "f4", "default", "bf16 (first layer fp32)"),
    ("classification", "u1", "plain", "fp32"),
    ("regression", "u1", "default", "fp32")])
def test_auto_precision(task, kind, preset, with_native_bf16):
    data = make_problem(task)
    data["x"] = (50 * abs(data["x"])).astype(kind)
    expected = with_native_bf16 if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else "fp32"
    assert f", {expected}, " in train_plainly(data, preset=preset, dry_run=True).stdout


def test_initial_weights_are_uniform_within_one_over_root_inputs():
    weights = initial_weights(make_problem("regression", inputs=100), hidden="400", layer_norm=True)
    for name, inputs in [("0/weight", 100), ("0/bias", 100), ("1/weight", 400)]:
        values = np.sort(weights[name].ravel()) * np.sqrt(inputs)
        assert abs(values).max() <= 1
        assert abs(values - np.linspace(-1, 1, values.size)).max() < 4 / np.sqrt(values.size)
    assert (weights["0/norm_weight"] == 1).all() and (weights["0/norm_bias"] == 0).all()


def test_a_seed_decides_the_run():
    data = make_problem("classification")
    first, again, other = (train_plainly(data, out, seed=seed, dropout=0.1, **SMALL).weights
                           for out, seed in [("first", 1), ("again", 1), ("other", 2)])
    assert_identical(again, first)
    assert (other["0/weight"] != first["0/weight"]).all()


def test_balanced_class_weights_are_row_weights_that_even_out_the_classes():
    data = make_problem("classification", weighted=True)
    totals = np.bincount(data["y"], data["weight"])
    evened = data | {"weight": data["weight"] / totals[data["y"]]}
    assert_follows(train_plainly(data, class_weight="balanced", lr=0.3, **SMALL),
                   reference_run(evened, lr=0.3, **SMALL))


def test_negative_weights_count_as_they_are():
    data = make_problem("classification", weighted=True)
    data["weight"][::7] = -0.5
    check_against_reference(data, lr=0.3, **SMALL)
