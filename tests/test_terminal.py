"""Users' text cannot act on the terminal, and an interrupted program leaves no draft."""

import json
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import command, environment, run
from table_files import predict, train, write

HOSTILE = "\x1b[2Jä\x9b,y\n" + "1,\x1b[31mu\u202e\n2,v\x07\n" * 3


def assert_is_spelled_out(text):
    assert "\\u001b[" in text and not set(text) & set("\x1b\x9b\x07\u202e")


def test_every_program_spells_out_control_characters():
    printed = train(write(HOSTILE), "--target", "y").stdout
    assert "\\u001b[2Jä\\u009b" in printed
    assert_is_spelled_out(printed)
    assert_is_spelled_out(run("ffnn_eval", "ffnn-run", "table.csv").stdout)
    assert_is_spelled_out(run("ffnn_prepare", "table.csv", "-o", "data.h5").stdout)
    assert_is_spelled_out(train("table.csv", "--target", "z", code=2).stderr)
    for program in ["ffnn_predict", "ffnn_report", "ffnn_export"]:
        assert_is_spelled_out(run(program, "--\x1b[2J", code=2).stderr)
    assert "\\x9b" in run("ffnn_prepare", os.fsdecode(b"\x9b.csv"), "-o", "a.h5", code=2).stderr


def test_labels_are_exact_as_data_and_spelled_out_on_a_terminal():
    train(write(HOSTILE), "--target", "y")
    labels = ["\x1b[31mu\u202e", "v\x07"]
    printed = run("ffnn_eval", "ffnn-run", "table.csv", "--json").stdout
    assert json.loads(printed)["labels"] == labels
    assert list(predict("table.csv"))[1:] == [f"p_{label}" for label in labels]
    screen, terminal = pty.openpty()
    subprocess.run(command("ffnn_predict", "ffnn-run", "table.csv"), stdout=terminal, check=True,
                   env=environment())
    assert_is_spelled_out(os.read(screen, 4096).decode())
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("arguments, number", [
    (["ffnn_predict", "ffnn-run", "-", "-o", "out.csv"], signal.SIGINT),
    (["ffnn_predict", "ffnn-run", "-", "-o", "out.h5"], signal.SIGHUP),
    (["ffnn_prepare", "-", "-o", "out.h5"], signal.SIGTERM),
])
def test_a_signal_leaves_the_old_output_and_no_draft(arguments, number):
    train(write("a,y\n1,0.5\n2,1.5\n"), "--target", "y")
    output = Path(write("old", arguments[-1]))
    with subprocess.Popen(command(*arguments), stdin=subprocess.PIPE, env=environment(),
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        process.stdin.write(b"a\n" + b"0.5000000000000\n" * 400_000)
        process.stdin.flush()
        while not list(Path().glob("*draft*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait() == -number
    assert not list(Path().glob("*draft*")) and output.read_text() == "old"
