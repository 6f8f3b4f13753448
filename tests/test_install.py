"""The installed package, used from outside the checkout. tests/install/run.sh goes further."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from installation import prefix, variables
from models import BUILD, SANITIZE, execute, trained
from support import ROOT, run

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="a sanitized build is not for installing")

PROGRAMS = [f"ffnn_{job}" for job in "eval export info predict prepare report train".split()]


def shell(script):
    return execute("bash", "-euc", script, env=variables())


def test_it_trains_resumes_predicts_exports_and_reports():
    before = sorted(prefix().rglob("*"))
    execute(ROOT / "tests/install/use.sh", env=variables())
    assert sorted(prefix().rglob("*")) == before


def test_python_trains_and_predicts():
    execute(sys.executable, ROOT / "tests/install/use.py", prefix(), env=variables())


def test_nothing_points_back_to_the_checkout_or_the_first_prefix():
    for path in prefix().rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        if content and not content.startswith((b"\x7fELF", b"!<arch>")):
            for place in (ROOT, BUILD, prefix().with_name("installed")):
                # As the start of a path: a checkout at /ffnn is not named by include/ffnn/.
                start = rb"(^|[^\w}./-]|-[IL])" + re.escape(f"{place}/".encode())
                assert not re.search(start, content), path


def assert_predicts(program):
    model = trained("mixed")
    Path("row.csv").write_text("plain,gappy,offset,decades,when,flag,metal,site\n"
                               "0.5,,1000000001,3,2021-01-01,true,tin,s002\n")
    header, row = run("ffnn_predict", model.folder, "row.csv").stdout.split()
    said = execute(program, model.folder, 0.5, "nan", 1e9 + 1, 3, 1609459200, "true", "tin", "s002")
    assert [f"p_{label}" for label in said.split()[::2]] == header.split(",")[1:]
    assert [*map(float, said.split()[1::2])] == pytest.approx([*map(float, row.split(",")[1:])])


def test_the_examples_build_with_cmake():
    shell(f"cmake -S {prefix()}/share/doc/ffnn/docs/examples -B build && cmake --build build")
    assert_predicts("build/predict_c")
    assert_predicts("build/predict_fortran")


@pytest.mark.parametrize("command", [
    "cc predict.c $(pkg-config --cflags --libs ffnn)",
    "cc predict.c $(pkg-config --cflags ffnn) $libdir/libffnn.a $(pkg-config --static --libs ffnn)",
    "gfortran $(pkg-config --variable=fortran_source ffnn) predict.f90 $(pkg-config --libs ffnn)",
], ids=["shared", "static", "fortran"])
def test_the_examples_build_with_pkg_config(command):
    shutil.copytree(ROOT / "docs/examples", ".", dirs_exist_ok=True)
    shell(f"libdir=$(pkg-config --variable=libdir ffnn); {command} -Wl,-rpath,$libdir")
    assert_predicts("./a.out")


@pytest.mark.skipif(not shutil.which("help2man"), reason="man pages need help2man")
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_man_page_has_every_option(program):
    page = (prefix() / f"share/man/man1/{program}.1").read_text().replace("\\-", "-")
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", shell(f"{program} --help"), re.M)
    assert "--version" in options and all(option in page for option in options)
    assert ".SH EXAMPLES\n.nf\n" in page
    assert shell(f"{program} --version") == f"{program} {shell('pkg-config --modversion ffnn')}"


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="the .deb needs dpkg-dev")
def test_the_debian_package_has_the_programs_and_their_dependencies():
    execute("cpack", "--config", BUILD / "CPackConfig.cmake")
    (package,) = Path().glob("ffnn_*.deb")
    contents = execute("dpkg-deb", "--contents", package)
    assert re.findall(r"\./usr/bin/(\w+)", contents) == PROGRAMS
    assert "./usr/lib/python3/dist-packages/ffnn/libffnn_python.so" in contents
    needs = execute("dpkg-deb", "--field", package, "Depends")
    assert all(name in needs for name in ("openmpi-bin", "libopenmpi", "libhdf5", "libjansson"))
