"""Runs the tests of the Python package on a sanitized build, whose runtime must be loaded first."""

import subprocess
import sys

import pytest

from models import SANITIZE, execute
from support import BIN, ROOT, environment


@pytest.mark.skipif(not SANITIZE, reason="they run by themselves")
@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/test_python_*.py")), ids=lambda p: p.stem)
def test_under_the_sanitizers(path):
    # C++ extensions need their exceptions' library to be there when the sanitizer starts.
    first = [execute("cc", f"-print-file-name={n}").strip() for n in ("libasan.so", "libstdc++.so")]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-s", path], capture_output=True, text=True,
        env=environment(LD_PRELOAD=" ".join(first), FFNN_BIN=str(BIN),
                        ASAN_OPTIONS="detect_leaks=0"))
    assert result.returncode == 0 and " passed" in result.stdout, result.stdout + result.stderr
