"""What the programs print fits 80 columns, over a spread of real runs."""

import os
import pty
import subprocess

import numpy as np
import pytest

from runs import PAUSED, flags, write_csv, write_hdf5
from support import command, environment, run

ROWS = 400
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROWS, 40))
QUICK = dict(epochs=3, hidden=8, trials="off", threads=1)


def screen(program, *arguments, **options):
    printed = run(program, *arguments, **options).screen
    assert [line for line in printed.splitlines() if len(line) > 80] == []
    return printed


def on_terminal(program, *arguments):
    """What goes to stderr, if that is a terminal."""
    reader, terminal = pty.openpty()
    subprocess.run(command(program, *arguments), stderr=terminal, env=environment())
    os.close(terminal)
    with os.fdopen(reader, "rb", buffering=0) as shown:
        return shown.read(8192).decode().splitlines()


def survey():
    kinds = np.array([f"a rather long name for class {i}" for i in range(18)])
    columns = {f"answer_to_question_{chr(97 + i)}": np.where(X[:, i] > 2, "", X[:, i].astype(str))
               for i in range(26)}
    return write_csv("survey.csv", day=np.datetime64("2020-01-01") + np.arange(ROWS),
                     id=np.arange(ROWS), **columns, y=kinds[np.arange(ROWS) % 18])


def fluxes():
    return write_hdf5("fluxes.h5", **{f"v{i}": X[:, i] for i in range(30)},
                      **{f"flux_{i}": np.exp(3 * X[:, i]) * 1e-7 for i in range(12)})


def plain():
    return write_hdf5("plain.h5", x=X[:, :3], y=X[:, 0] * X[:, 1])


@pytest.mark.parametrize("data, settings", [
    (survey, dict(QUICK, target="y", monitor="balanced_accuracy", class_weight="balanced")),
    (survey, dict(QUICK, target="y", split="last:day", layer_norm=True, precision="bf16")),
    (fluxes, dict(QUICK, target="flux_*", features="v*", loss="gaussian", clip_norm=1)),
    (fluxes, dict(QUICK, target="flux_*", features="v*", transform="flux_*=log", folds=2)),
    (plain, dict(preset="best", folds=2, epochs=2, hidden=8, trials="off", threads=1)),
    (plain, dict(preset="surrogate", hidden=4, epochs=200, threads=1)),
    (plain, dict(QUICK, trials="on", batch_size=200, epochs=1000, ranks=2)),
], ids=lambda value: getattr(value, "__name__", ""))
def test_a_run_and_all_that_follows_it_fit(data, settings):
    options = {name: value for name, value in settings.items() if name != "ranks"}
    words = [data(), *flags(**options)]
    assert "dry run" in screen("ffnn_train", *words, "--dry-run")
    assert "Paused" in screen("ffnn_train", *words, "--stop-after", 2, code=PAUSED)
    assert "Finished" in screen("ffnn_train", *words, ranks=settings.get("ranks"))
    assert "already" in screen("ffnn_train", *words)
    assert "importance" in screen("ffnn_eval", "ffnn-run", words[0], "--importance")
    assert "settings" in screen("ffnn_info", "ffnn-run")


def test_similar_variables_share_a_line():
    lines = screen("ffnn_train", fluxes(), "--target", "flux_*", "--dry-run").splitlines()
    assert [line.strip() for line in lines[1:4]] == [
        "v0 and 41 more: 400 float64 -> 400 rows x 1 column",
        "numbers: v0 and 29 like it", "targets: flux_0 and 11 like it (number)"]
    assert "and 19 more" in screen("ffnn_prepare", survey(), "--target", "y", "-o", "data.h5")


def test_paths_and_commands_stay_whole():
    folder = "a folder with spaces/and a/" + "long" * 20
    words = [plain(), *flags(out=folder, **QUICK)]
    assert f"{folder}/model.h5\n" in run("ffnn_train", *words).screen
    assert f"--resume {folder}/checkpoint.h5" in run("ffnn_train", *words).screen


def test_an_error_is_wrapped_on_a_terminal_and_is_one_line_in_a_log():
    for arguments, whole in [(["ffnn_train", "--quiet"], "'ffnn_train table.csv --target price'"),
                             (["ffnn_prepare"], "ffnn_prepare table.csv -o table.h5")]:
        lines = on_terminal(*arguments)
        assert len(lines) > 1 and max(map(len, lines)) <= 80
        assert any(whole in line for line in lines)
        assert run(*arguments, code=2).stderr == " ".join(line.strip() for line in lines) + "\n"
