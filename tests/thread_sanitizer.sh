#!/usr/bin/env bash
# Eight threads predict from one model under ThreadSanitizer, which needs a build of its own.
# The caller's threads are POSIX ones: the sanitizer cannot see how OpenMP's synchronise.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"

install_build_packages python3-numpy python3-h5py
build "$root/build"
mkdir -p "$root/build-threads"
cd "$root/build-threads"
configure . -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 -DFFNN_SANITIZE=thread
cmake --build . --parallel "$(nproc)" --target ffnn
cc -g -fsanitize=thread -pthread -I"$root/include" "$root/tests/callers/threads.c" -Llib -lffnn \
    -Wl,-rpath,"$PWD/lib" -o threads

PYTHONPATH=$root/tests "$PYTHON" - <<'END'
import numpy as np
from models import execute, probes, spoiled, trained

for model in map(trained, ["mixed", "transformed"]):
    np.vstack([spoiled(model)[0], probes(model, 600)]).tofile("rows.bin")
    assert execute("./threads", model.model, "rows.bin", env={"OMP_NUM_THREADS": "1"}) == ""
END
echo "ThreadSanitizer found nothing."
