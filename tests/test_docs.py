"""Runs the commands that the README and the worked examples show.

A page's ```sh blocks run in order in one shell, which stops at the first failure. It is in an empty
folder but for links to build/ and docs/, with an installed ffnn on its paths, and `python3` is the
tests' own. A comment on the line before a block changes that:

    <!-- not run: REASON -->   the block is left out, as it installs, runs the tests or takes long
    <!-- file: NAME -->        the block, in any language, is saved under that name
    <!-- prints -->            the block's words are in the output, its numbers to within 5%
"""

import re
import shlex
import sys
from pathlib import Path

import pytest

from installation import variables
from models import BUILD, SANITIZE, execute
from support import IS_OPEN_MPI, ROOT

PAGES = sorted(path.relative_to(ROOT) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
WORKED = ("README", "tutorial", "netcdf", "inspecting")
BLOCK = re.compile(r"^(?:<!-- (.*?) -->\n)?```(\w*)\n((?s:.*?))^```$", re.M)
NUMBER = re.compile(r"-?\d+\.\d+(?:E[-+]\d+)?")


def assert_printed(shown, output):
    words = r"\s+".join(f"({NUMBER.pattern})" if NUMBER.fullmatch(word) else re.escape(word)
                        for word in shown.split())
    found = re.search(words, output)
    assert found, output
    expected = [float(number) for number in NUMBER.findall(shown)]
    assert [float(number) for number in found.groups()] == pytest.approx(expected, rel=0.05)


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


@pytest.mark.skipif(bool(SANITIZE), reason="the page imports an ordinary build")
def test_the_python_page_works():
    blocks = BLOCK.findall((ROOT / "docs/python.md").read_text())
    Path("page.py").write_text("".join(text for _, kind, text in blocks if kind == "python"))
    output = execute(sys.executable, "-W", "error::UserWarning", "page.py", env=variables())
    for shown in [text for comment, _, text in blocks if comment == "prints"]:
        assert_printed(shown, output)


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!\w+:|#)([^)#]+)", BLOCK.sub("", (ROOT / page).read_text()))
    assert [link for link in links if not ((ROOT / page).parent / link).exists()] == []
