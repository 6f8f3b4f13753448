#!/usr/bin/env bash
# Runs every test on a Release build, then again under AddressSanitizer and UBSan.
# Usage: scripts/test.sh [CMAKE_OPTION...]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_build_packages libcmocka-dev libsimde-dev gfortran g++ pkg-config python3-pytest \
    python3-pytest-xdist python3-numpy python3-h5py python3-pandas python3-netcdf4 python3-tables \
    python3-xarray python3-onnx python3-matplotlib python3-sklearn help2man dpkg-dev file

# test_build FOLDER [CMAKE_OPTION...]
test_build() {
    build "$@" -DFFNN_TESTS=ON
    (cd "$1" && ctest --output-on-failure --no-tests=error --parallel "$(nproc)")
    # Tests spend much of their time waiting for MPI to start, so there are more of them than cores.
    local workers=$((2 * $(nproc) < 16 ? 2 * $(nproc) : 16))
    FFNN_BIN=$1/bin "$PYTHON" -m pytest -q "$root/tests" -m alone
    FFNN_BIN=$1/bin "$PYTHON" -m pytest -q "$root/tests" -m 'not alone' -n "$workers"
}

test_build "$root/build" -DCMAKE_BUILD_TYPE=Release "$@"
test_build "$root/build-sanitize" -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 \
    -DFFNN_SANITIZE=address,undefined "$@"
