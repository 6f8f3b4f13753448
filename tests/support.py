"""Running ffnn's programs from tests."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("FFNN_BIN", ROOT / "build" / "bin")).resolve()

# Tests run side by side and start more ranks than there are cores, so nothing may spin.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",  # or each exit code but 0 costs mpirun a second
    "OMPI_MCA_pml": "ob1",
    "OMP_WAIT_POLICY": "passive",
}

IS_OPEN_MPI = "HYDRA" not in subprocess.run(["mpirun", "--version"], capture_output=True,
                                            text=True).stdout
MPIRUN = ["mpirun", *["--oversubscribe"] * IS_OPEN_MPI, "--bind-to", "none"]


def command(program, *arguments, ranks=None):
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
    return [*launcher, str(BIN / program), *map(str, arguments)]


def environment(ranks=None, **extra):
    # Open MPI leaks from plug-ins that it has unloaded, which no suppression can name.
    leaks = {"ASAN_OPTIONS": "detect_leaks=0"} if ranks else {}
    return {**os.environ, **ENVIRONMENT, **leaks, **extra}


def unwrap(printed):
    """What ffnn_train or ffnn_prepare printed, without the breaks that fit it to the console."""
    return re.sub(r"\n(  | {12})(?=\S)", " ", printed)


def run(program, *arguments, code=0, ranks=None, env=None, **options):
    """Runs a program to its end and checks its exit code."""
    if program == "ffnn_export":  # Python, which is built without the sanitizers, loads libffnn
        env = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0", **(env or {})}
    result = subprocess.run(
        command(program, *arguments, ranks=ranks),
        env=environment(ranks, **(env or {})),
        capture_output=True, text=True, timeout=300, **options,
    )
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    assert result.returncode == code, result.stdout + result.stderr
    result.screen = result.stdout
    if program in ("ffnn_train", "ffnn_prepare") and "--help" not in arguments:
        result.stdout = unwrap(result.stdout)
    return result
