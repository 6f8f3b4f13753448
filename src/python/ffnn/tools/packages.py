"""Finding a Python that has the packages which a tool needs."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Sequence

from ffnn.tools.errors import Failure

# Where a distribution's python3-* packages are, even if another python3 comes first on PATH.
SYSTEM_PYTHON = "/usr/bin/python3"


def system_has(packages: Sequence[str]) -> bool:
    probe = ("import sys, importlib.util as u; "
             "sys.exit(sys.version_info < (3, 9) or not all(map(u.find_spec, sys.argv[1:])))")
    return (sys.executable != SYSTEM_PYTHON and os.path.exists(SYSTEM_PYTHON)
            and subprocess.run([SYSTEM_PYTHON, "-c", probe, *packages],
                               capture_output=True).returncode == 0)


def require(packages: Sequence[str], may_hand_over: bool) -> None:
    """Returns if this Python has them. Otherwise the system's may take over, if it has them."""
    missing = [name for name in packages if not importlib.util.find_spec(name)]
    if missing and may_hand_over and system_has(packages):
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, *sys.argv])
    if missing:
        names = " ".join(missing)
        raise Failure(f"{sys.executable} lacks {', '.join(missing)}. Install with one of: "
                      f"pip install {names}; conda install {names}; "
                      f"apt install {' '.join('python3-' + name for name in missing)}")
    for name in packages:
        try:
            importlib.import_module(name)
        except (ImportError, ValueError) as error:  # the second is a build for another numpy
            reason = " ".join(str(error).split())
            raise Failure(f"{sys.executable} cannot import {name} ({reason}): install it again"
                          ) from error
