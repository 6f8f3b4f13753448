#!/usr/bin/env bash
# Sets up the peers, builds ffnn and runs the benchmark. docs/performance.md has the method.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=${FFNN_BENCHMARK_WORK:-${XDG_CACHE_HOME:-$HOME/.cache}/ffnn-benchmark}
peers=${FFNN_PEERS:-}
build=
help=
arguments=()

# JAX is pinned because it rejects an XLA flag that it does not know.
packages=(python=3.12 pytorch-cpu jax=0.10 'jaxlib=*=cpu*' scikit-learn pandas h5py onnx catboost
    xarray netcdf4 'onnxruntime=*=*cpu' 'onnxruntime-cpp=*=*cpu')

fail() {
    echo "benchmark: $1" >&2
    exit 2
}

create_peers() {
    local conda
    conda=$(command -v micromamba mamba conda | head -n 1) || true
    [[ $conda ]] || fail "the peers need micromamba, mamba or conda, or an environment in --peers"
    "$conda" create --yes --prefix "$peers" --override-channels -c conda-forge "${packages[@]}"
}

while (($#)); do
    case $1 in
    --peers | --work | --build)
        (($# > 1)) || fail "$1 needs a folder"
        printf -v "${1#--}" %s "$2"
        shift
        ;;
    -h | --help) help=yes ;;
    *) arguments+=("$1") ;;
    esac
    shift
done
work=$(realpath -m "$work")
peers=$(realpath -m "${peers:-$work/peers}")
export PYTHONPATH=$root/scripts

if [[ $help ]]; then
    [[ ! -x $peers/bin/python ]] || { "$peers/bin/python" -m benchmark --help && echo; }
    cat <<END
set-up (docs/performance.md has the sections and every option):
  --peers DIR  the peers' conda environment, created if missing [\$FFNN_PEERS, or WORK/peers]
  --work DIR   where generated data is kept [\$FFNN_BENCHMARK_WORK, or ~/.cache/ffnn-benchmark]
  --build DIR  measure this build as it is [build the tree in build-benchmark]
END
    exit
fi

mkdir -p "$work"
[[ -x $peers/bin/python ]] || create_peers >&2
if [[ ! $build ]]; then
    build=$root/build-benchmark
    cmake -S "$root" -B "$build" -DCMAKE_BUILD_TYPE=Release >&2
    cmake --build "$build" --parallel "$(nproc)" >&2
fi

# These would keep OpenBLAS from choosing the best kernels for the CPU.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
exec "$peers/bin/python" -m benchmark --build "$(realpath "$build")" --work "$work" "${arguments[@]}"
