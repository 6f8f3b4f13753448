#!/usr/bin/env bash
# Builds with Open MPI 5 or MPICH, and HDF5 2, from conda-forge, and runs the tests on that build.
# Needs micromamba, and what scripts/test.sh installs.
# Usage: [FFNN_CONDA_MPI=mpich] tests/cluster/conda.sh [PYTEST_ARGUMENT...]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/setup.sh"

mpi=${FFNN_CONDA_MPI:-openmpi=5}
folder=$root/build-conda-${mpi%=*}
prefix=${FFNN_CONDA_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/ffnn/conda-${mpi%=*}}
[[ -d $prefix ]] || micromamba create -y -p "$prefix" -c conda-forge \
    c-compiler cmake make "$mpi" 'hdf5=2' libnetcdf libdeflate zlib jansson

# conda-forge has no libcsv. The system's is used, without the rest of the system's headers.
mkdir -p "$folder/libcsv"
cp -u /usr/include/csv.h "$folder/libcsv"

inside() {
    micromamba run -p "$prefix" "$@"
}

inside cmake -S "$root" -B "$folder" -DCMAKE_PREFIX_PATH="$prefix" -DFFNN_WERROR=ON \
    -Dcsv_INCLUDE_DIR="$folder/libcsv" -Dcsv_LIBRARY="$(/usr/bin/gcc -print-file-name=libcsv.a)"
inside cmake --build "$folder" --parallel "$(nproc)"
ldd "$folder/bin/ffnn_train" | grep "$prefix/lib/libmpi"
ldd "$folder/bin/ffnn_train" | grep "$prefix/lib/libhdf5"
inside mpirun --version
cd "$root/tests"
# Two tests are about Debian's own libraries, which this build does not use.
# The system's Python would load its own libcrypto first, which is too old for this HDF5.
FFNN_BIN=$folder/bin inside env LD_PRELOAD="$prefix/lib/libcrypto.so.3" "$PYTHON" -m pytest -q \
    -n "$(nproc)" "$@" -k "not debian_package and not leaves_a_callers_mpi"
