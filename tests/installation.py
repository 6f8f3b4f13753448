"""The build, installed and then moved, as a user's environment would find it."""

import functools
import os
from pathlib import Path

from models import BUILD, execute, scratch


@functools.cache
def prefix():
    first = Path(scratch().name) / "installed"
    execute("cmake", "--install", BUILD, "--prefix", first)
    return first.rename(first.with_name("moved"))


def variables():
    (package,) = prefix().glob("**/ffnn.pc")
    return {"PATH": f"{prefix()}/bin:{os.environ['PATH']}", "CMAKE_PREFIX_PATH": str(prefix()),
            "PKG_CONFIG_PATH": str(package.parent), "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "PYTHONPATH": f"{prefix()}/lib/python3/dist-packages", "PYTHONDONTWRITEBYTECODE": "1"}
