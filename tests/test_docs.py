"""Runs the commands that the README and the worked examples show.

A page's ```sh blocks run in order in one shell, which stops at the first failure. It is in an empty
folder but for links to build/ and docs/, with an installed ffnn on its paths, and `python3` is the
tests' own. A comment on the line before a block changes that:

    <!-- not run: REASON -->   the block is left out, as it installs, runs the tests or takes long
    <!-- file: NAME -->        the block, in any language, is saved under that name
    <!-- prints -->            the block's words are in the output, its numbers to within 5%
"""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from installation import variables
from models import BUILD, SANITIZE, execute
from support import IS_OPEN_MPI, ROOT, run

PAGES = sorted(path.relative_to(ROOT) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
WORKED = ("README", "tutorial", "netcdf", "inspecting", "validation", "fine-tuning", "error-bars")
OTHER_PROGRAMS_OPTIONS = {"--oversubscribe", "--bind-to", "--map-by", "--mpi", "--batch",
                          "--signal", "--ntasks-per-node", "--cpus-per-task", "--cflags", "--libs",
                          "--static", "--variable", "--install"}
BLOCK = re.compile(r"^(?:<!-- (.*?) -->\n)?```(\w*)\n((?s:.*?))^```$", re.M)
NUMBER = re.compile(r"-?\d+\.\d+(?:E[-+]\d+)?")


def assert_printed(shown, output):
    words = r"\s+".join(f"({NUMBER.pattern})" if NUMBER.fullmatch(word) else re.escape(word)
                        for word in shown.split())
    found = re.search(words, output)
    assert found, output
    expected = [float(number) for number in NUMBER.findall(shown)]
    assert [float(number) for number in found.groups()] == pytest.approx(expected, rel=0.05)


def assert_errors(text):
    """A table that starts "| Run | RMSE on the ..." is right to within a factor of two, as each
    awk has its own random numbers."""
    for header, body in re.findall(r"^\| Run \|(.*)\n.*\n((?:\|.*\n)+)", text, re.M):
        kinds = ["validation" if "validation" in title else "test"
                 for title in header.split("|") if "RMSE" in title]
        for row in body.splitlines():
            summary = json.loads(Path(row.split("`")[1], "summary.json").read_text())
            shown = re.findall(r"about ([\d.]+)", row)
            assert len(shown) == len(kinds) > 0
            for kind, number in zip(kinds, shown):
                assert 0.5 < summary[kind]["rmse"] / float(number) < 2, row


@pytest.mark.skipif(bool(SANITIZE), reason="the pages link with an ordinary build")
@pytest.mark.parametrize("page", [p for p in PAGES if p.stem in WORKED], ids=str)
def test_the_commands_work(page):
    Path("build").symlink_to(BUILD)
    Path("docs").symlink_to(ROOT / "docs")
    script, printed = f'python3() {{ {shlex.quote(sys.executable)} "$@"; }}\n', []
    for comment, language, text in BLOCK.findall((ROOT / page).read_text()):
        if comment.startswith("file: "):
            Path(comment.removeprefix("file: ")).write_text(text)
        elif comment == "prints":
            printed.append(text)
        elif language == "sh" and not comment.startswith("not run"):
            # MPICH's ranks spin while they wait, so more of them than cores would take for ever.
            script += text if IS_OPEN_MPI else re.sub(r"--oversubscribe -n \d+", "-n 2", text)
    assert "ffnn_train" in script
    output = execute("bash", "-euc", script, env=variables())
    for shown in printed:
        assert_printed(shown, output)
    assert_errors((ROOT / page).read_text())


@pytest.mark.skipif(bool(SANITIZE), reason="the page imports an ordinary build")
def test_the_python_page_works():
    blocks = BLOCK.findall((ROOT / "docs/python.md").read_text())
    Path("page.py").write_text("".join(text for _, kind, text in blocks if kind == "python"))
    output = execute(sys.executable, "-W", "error::UserWarning", "page.py", env=variables())
    for shown in [text for comment, _, text in blocks if comment == "prints"]:
        assert_printed(shown, output)


def prose(path):
    return BLOCK.sub("", path.read_text())


def anchors(path):
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(path), re.M)]


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(ROOT / page)):
        path = (ROOT / page).parent / (name or page.name)
        assert path.exists() and (not anchor or anchor in anchors(path)), (name, anchor)


def test_the_manual_names_every_option_and_no_other():
    def options(text):
        return set(re.findall(r"(?<![\w#-])--[a-z][a-z-]*", text))

    programs = "train", "prepare", "predict", "eval", "info", "report", "export"
    real = options("".join(run(f"ffnn_{name}", "--help").stdout for name in programs))
    named = options("".join(prose(ROOT / page) for page in PAGES if page.stem != "performance"))
    assert real - named - {"--output", "--version"} == set()
    assert named - real - OTHER_PROGRAMS_OPTIONS == set()
