"""Models of several networks, in the programs. test_library.py and test_export.py have them too."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from joining import join, put
from models import JOINED, call, members_of, probes, table, trained, write_table
from runs import read_arrays, refusal
from support import run


def outputs_of(model, *arguments):
    found = model.predict("probes.csv", *arguments)
    return found.get("probability", found["prediction"]).astype(float)


@pytest.mark.parametrize("case", JOINED)
def test_it_predicts_the_weighted_mean_of_its_members(case):
    probes(trained(case))
    each = [outputs_of(member) for member in members_of(case)]
    np.testing.assert_allclose(outputs_of(trained(case)),
                               np.average(each, 0, JOINED[case]["shares"]), rtol=2e-7, atol=1e-12)


def test_its_deviation_is_the_manual_s_formula():
    whole, members, how = trained("blend"), members_of("blend"), JOINED["blend"]
    write_table("probes.csv", table(300, 0) | {"plain": np.linspace(-1, 1, 300)})
    found = whole.predict("probes.csv", "--std")
    spread = sum(share * (outputs_of(member) - found["prediction"]) ** 2
                 for member, share in zip(members, how["shares"]))
    noise = sum(share * (member.predict("probes.csv", "--std")["std"]
                         / read_arrays(member.model)["error_bars/noise_scale"]) ** 2
                for member, share in zip(members, how["noise_shares"]) if share)
    variance = (np.square(how["floor"]) + np.square(how["noise_scale"]) * noise
                + np.square(how["spread_scale"]) * spread)
    relative = abs(found["std"] / np.sqrt(variance) - 1).max(axis=1)
    assert np.mean(relative < 1e-12) > 0.95  # the rest validated, and lie outside a member's range
    np.testing.assert_array_equal(found["prediction"], outputs_of(whole))


def test_a_value_may_be_missing_if_any_member_saw_it_missing():
    rows = probes(trained("blend"))
    assert call(members_of("blend")[1], rows).status != 0
    assert call(trained("blend"), rows).status == 0
    assert "imputed" not in run("ffnn_predict", trained("blend").folder, "probes.csv").stderr


@pytest.mark.parametrize("case", ["mixed", "multilabel", "counts", "looked-up"])
def test_a_whole_of_equal_members_has_their_metrics(case):
    single = trained(case)
    probes(single)
    whole = join(Path("whole"), [single, single], [0.3, 0.7]).evaluate("probes.csv")
    for name, value in single.evaluate("probes.csv").items():
        assert whole[name] == (pytest.approx(value, 1e-5) if isinstance(value, float) else value)


def test_its_loss_is_that_of_its_own_predictions():
    probes(trained("vote"))
    scores = trained("vote").evaluate("probes.csv")
    assert scores["loss"] == pytest.approx(scores["log_loss"], 1e-5)
    assert scores["loss"] < np.average([m.evaluate("probes.csv")["loss"]
                                        for m in members_of("vote")], 0, JOINED["vote"]["shares"])


def test_training_cannot_start_from_it():
    probes(trained("vote"))
    assert "needs a single network" in refusal("probes.csv", init_from=trained("vote").folder)


@pytest.mark.parametrize("name, value", [
    ("shares", [0.5, 0.5, 0.5, 0]), ("shares", [1.5, -0.5, 0, 0]), ("shares", [1]),
    ("noise_shares", [0, 1, 0, 0]), ("members/1/description", {"members": 2}),
    ("members/2/layers/0/bias", [1.0]), ("error_bars/floor", [1])])
def test_a_file_that_disagrees_with_itself_is_refused(name, value):
    probes(trained("blend"))
    with h5py.File(shutil.copy(trained("blend").model, "bad.h5"), "r+") as file:
        put(file, name, value)
    assert "bad.h5 is damaged" in run("ffnn_predict", "bad.h5", "probes.csv", code=2).stderr
