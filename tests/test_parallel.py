"""The result does not depend on ranks or threads, nor on where a run was paused."""

import numpy as np
import pytest

from problems import assert_follows, make_problem, reference_run, train_plainly
from runs import PAUSED, assert_close, assert_identical, each_case, read_arrays, train, write_hdf5

MOMENTUM = dict(task="regression", hidden="19,33", activation="tanh", dropout=0.1, lr=0.05,
                momentum=0.9, epochs=2)
EVERYTHING = dict(task="classification", hidden="19,33", activation="silu", layer_norm=True,
                  dropout=0.2, optimizer="adamw", lr=0.005, weight_decay=0.1, schedule="cosine",
                  warmup=0.2, epochs=3, batch_size=32, validation=0.2, scale="robust",
                  sparsity=0.1, average=0.5, label_smoothing=0.1)


@pytest.mark.parametrize("rows, batch_size, rank_counts", [
    (1001, 64, [1, 2, 3, 8]),
    (257, 256, [1, 2, 3, 8]),
    (3, 2, [1, 8]),
    (511, "all", [2]),  # one rank cuts its rows into two partial batches, and the other does not
])
def test_any_number_of_ranks_takes_the_reference_steps(rows, batch_size, rank_counts):
    data = make_problem("regression", rows, weighted=True)
    expected = reference_run(data, batch_size=batch_size, **MOMENTUM)
    for ranks in rank_counts:
        run = train_plainly(data, f"on{ranks}", ranks=ranks, batch_size=batch_size, **MOMENTUM)
        assert run.summary["ranks"] == ranks
        assert_follows(run, expected)


@each_case(dict(optimizer="adamw", lr=0.01, clip_norm=0.3),
           dict(optimizer="muon", lr=0.02, layer_norm=True),
           # Each of these matrices goes to one rank: to one of its threads, and then to all.
           dict(optimizer="muon", lr=0.02, hidden="20,24,19,22"),
           dict(optimizer="muon", lr=0.002, hidden="110,120,105", epochs=1))
def test_ranks_with_threads_take_the_reference_steps(case):
    data = make_problem("regression", 200)
    settings = MOMENTUM | dict(batch_size=64) | case
    assert_follows(train_plainly(data, ranks=3, threads=2, **settings),
                   reference_run(data, **settings))


def test_weights_of_100_to_1_with_a_third_at_zero():
    data = make_problem("regression", 90) | {"weight": np.repeat([100.0, 0.0, 1.0], 30)}
    settings = MOMENTUM | dict(batch_size=30)
    kept = {name: values[data["weight"] > 0] for name, values in data.items()}
    assert_follows(train_plainly(data, ranks=3, **settings), reference_run(kept, **settings))


def state(run):
    """All that a checkpoint holds but times, and the history's columns likewise."""
    arrays = read_arrays(run.checkpoint) | run.history
    return {name: values for name, values in arrays.items()
            if not name.startswith(("run/", "seconds", "description"))}


@each_case(
    dict(),
    dict(batch_size=200, precision="bf16", optimizer="sgd", momentum=0.9),
    dict(batch_size=70, hidden="100,37,70", optimizer="muon", clip_norm=0.5, precision="bf16"),
    dict(batch_size=16, hidden="700,515", rows=40, epochs=1, layer_norm=False),
    dict(batch_size=3, hidden="700,515", rows=12, epochs=1, precision="bf16"),
    dict(batch_size=40, hidden="300,515", rows=100, epochs=1, bins=4, clip_norm=0.5),
    dict(batch_size=16, hidden="5", rows=40, inputs=2100),
    dict(batch_size="all", hidden="20", rows=12000, epochs=2),
    dict(batch_size=300, hidden="100,37", rows=700, epochs=1, precision="bf16"),
    dict(batch_size=600, hidden="300,300", rows=800, epochs=1, optimizer="muon"),
    # Partial batches of several passes, whose last panels are short.
    dict(batch_size=20011, hidden="9", rows=26000, epochs=2, activation="relu", layer_norm=False),
    dict(batch_size=1100, hidden="70,33", rows=1500, activation="relu", layer_norm=False,
         precision="bf16"),
    # Three threads take these partial batches as a lone crew, and two or four as several crews.
    dict(batch_size=1101, hidden="300,301", rows=1400, epochs=2, activation="relu",
         layer_norm=False),
    dict(isa="portable", hidden="300,200", batch_size=7, rows=30, epochs=1),
)
def test_any_number_of_threads_gives_the_same_bits(case):
    data = make_problem("classification", case.pop("rows", 333), case.pop("inputs", 21))
    alone = state(train_plainly(data, threads=1, **EVERYTHING | case))
    for threads in [2, 3, 4, 6]:
        run = train_plainly(data, f"on{threads}", threads=threads, **EVERYTHING | case)
        assert run.summary["threads"] == threads
        assert_identical(state(run), alone)


@each_case(dict(batch_size=700, hidden="40,30", layer_norm=True), dict(batch_size=20, hidden="300"),
           dict(batch_size=64, hidden="200,200", optimizer="muon", precision="bf16"))
def test_many_threads_and_spinning_ones_give_the_same_bits(case):
    data, case = make_problem("classification", 700), EVERYTHING | case | {"epochs": 1}
    alone = state(train_plainly(data, threads=1, **case))
    for threads, policy in (16, "passive"), (45, "passive"), (64, "passive"), (2, "active"):
        run = train_plainly(data, f"on{threads}", threads=threads, **case,
                            env={"OMP_WAIT_POLICY": policy})
        assert_identical(state(run), alone)


def test_fewer_threads_than_were_asked_for_give_the_same_bits():
    data = make_problem("classification", 333)
    limited = train_plainly(data, "limited", threads=4, env={"OMP_THREAD_LIMIT": "3"}, **EVERYTHING)
    assert_identical(state(limited), state(train_plainly(data, threads=1, **EVERYTHING)))


@each_case(dict(), dict(optimizer="muon", precision="bf16"), dict(ranks=2),
           dict(ranks=2, optimizer="muon", hidden="20,24,19"))
def test_a_run_paused_mid_epoch_resumes_bit_for_bit(case):
    path = write_hdf5("data.h5", **make_problem("classification", 333))
    unbroken = train(path, out="unbroken", **EVERYTHING | case)
    paused = train(path, stop_after=13, code=PAUSED, **EVERYTHING | case).summary
    assert paused["step"] == 13 and 13 % paused["steps_per_epoch"]
    assert_identical(state(train(path, **EVERYTHING | case)), state(unbroken))


def test_a_paused_run_resumes_on_another_number_of_ranks_to_rounding():
    data = make_problem("classification", 333)
    settings = EVERYTHING | dict(optimizer="sgd", momentum=0.9, lr=0.05)
    unbroken = train_plainly(data, "unbroken", **settings)
    paused = train_plainly(data, ranks=2, stop_after=13, code=PAUSED, **settings)
    assert_close(state(train(resume=paused.checkpoint, ranks=3)), state(unbroken))
