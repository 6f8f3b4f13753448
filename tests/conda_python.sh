# shellcheck shell=bash
# Sourced by the tests that need conda-forge's Python packages: builds the tree, and makes an
# environment that has those, a compiler and HDF5, and no MPI.
# Needs micromamba. FFNN_BIN names a build's programs, to use in place of building.

# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"

prefix=${FFNN_CONDA_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/ffnn/conda-python}
[[ -d $prefix ]] || micromamba create -y -p "$prefix" --override-channels -c conda-forge \
    python pip scikit-build-core c-compiler cmake ninja 'hdf5=*=nompi*' zlib jansson pytest numpy \
    scipy pandas polars pyarrow scikit-learn h5py netcdf4 matplotlib-base onnx 'onnxruntime=*=*cpu'

if [[ ! ${FFNN_BIN:-} ]]; then
    install_build_packages git
    build "$root/build"
fi
FFNN_BIN=$(realpath "${FFNN_BIN:-$root/build/bin}")
export FFNN_BIN

# every_test PYTHON PYTEST_ARGUMENT...: fails if a test fails, or is skipped for lack of a package.
every_test() {
    local output
    output=$("$1" -m pytest -q -rsf "${@:2}" | tee >(cat >&2)) &&
        [[ $output != *SKIPPED* ]]
}
