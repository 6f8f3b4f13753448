#!/usr/bin/env bash
# Builds with GCC 8 and 9 from conda-forge, and against Debian's parallel HDF5, and runs the tests
# of training and predicting on each build. Nothing is installed in the system. Needs Debian,
# micromamba, and what scripts/test.sh installs.
# Usage: tests/cluster/toolchains.sh [gcc8] [gcc9] [parallel-hdf5]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/setup.sh"

cache=${FFNN_TOOLCHAINS:-${XDG_CACHE_HOME:-$HOME/.cache}/ffnn}
system=$(gcc -print-multiarch)
libraries=/usr/lib/$system

# Each of these two sets `options` for CMake.
use_old_gcc() {
    local prefix=$cache/gcc$1
    [[ -d $prefix ]] || micromamba create -y -p "$prefix" -c conda-forge "gcc_impl_linux-64=$1"
    options=(-DCMAKE_C_COMPILER="$prefix/bin/x86_64-conda-linux-gnu-gcc"
        -DCMAKE_C_FLAGS="--sysroot=/ -B/usr/bin -B$libraries -L$libraries -isystem /usr/include/$system"
        -DCMAKE_LIBRARY_ARCHITECTURE="$system")
}

use_parallel_hdf5() {
    local prefix=$cache/parallel-hdf5 package
    if [[ ! -d $prefix/usr ]]; then
        mkdir -p "$prefix"
        # shellcheck disable=SC2046
        (cd "$prefix" && apt-get download libhdf5-openmpi-dev $(apt-cache depends \
            libhdf5-openmpi-dev | grep -o 'libhdf5-openmpi-[0-9].*'))
        for package in "$prefix"/*.deb; do dpkg -x "$package" "$prefix"; done
        sed -i "s#^prefix=.*#prefix=$prefix/usr#" "$prefix/usr/bin/h5pcc.openmpi"
    fi
    options=(-DHDF5_C_COMPILER_EXECUTABLE="$prefix/usr/bin/h5pcc.openmpi" -DHDF5_ROOT="$prefix/usr"
        -DCMAKE_INSTALL_RPATH="$prefix$libraries")
}

(($#)) || set -- gcc8 gcc9 parallel-hdf5
for name; do
    folder=$root/build-$name
    if [[ $name == gcc* ]]; then use_old_gcc "${name#gcc}"; else use_parallel_hdf5; fi
    build "$folder" -DFFNN_WERROR=ON "${options[@]}"
    if [[ $name == gcc* ]]; then
        readelf -p .comment "$folder/bin/ffnn_train" | grep "GCC.* ${name#gcc}\."
    else
        ldd "$folder/bin/ffnn_train" | grep libhdf5_openmpi
    fi
    FFNN_BIN=$folder/bin "$PYTHON" -m pytest -q -n "$(nproc)" \
        "$root"/tests/test_{fixtures,gradients,predict,requeue}.py
done
