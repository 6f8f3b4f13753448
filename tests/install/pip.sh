#!/usr/bin/env bash
# Installs the last commit with pip, from a wheel and from a git URL, and uses each installation
# outside the checkout. The wheel's then takes all the package's tests, with conda-forge's numpy,
# pandas, polars, pyarrow and scikit-learn.
set -euo pipefail
# shellcheck source=tests/conda_python.sh
source "$(dirname "${BASH_SOURCE[0]}")/../conda_python.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

# pip_in NAME COMMAND ARGUMENT...: in a virtual environment that sees conda's packages.
pip_in() {
    [[ -d $1 ]] || "$prefix/bin/python" -m venv --system-site-packages --without-pip "$1"
    micromamba run -p "$prefix" "$work/$1/bin/python" -m pip "$2" --quiet --no-index --no-deps \
        --no-build-isolation "${@:3}"
}

use() (
    cd "$(mktemp -d -p "$work")"
    if ldd "$work/$1"/lib/python3.*/site-packages/ffnn/*.so | grep -E 'libmpi|not found'; then
        exit 1
    fi
    "$work/$1/bin/python" "$root/tests/install/use.py" "$work/$1" --pip
    "$work/$1/bin/ffnn_export" model.h5 -o model.onnx
    "$work/$1/bin/ffnn_report" --version
)

git clone --quiet "file://$root" clone
pip_in from-wheel wheel ./clone --wheel-dir wheels
pip_in from-git install "git+file://$work/clone"
rm -rf clone
pip_in from-wheel install wheels/ffnn-*-py3-none-*.whl
use from-wheel
use from-git
FFNN_INSTALLED=1 every_test "$work/from-wheel/bin/python" "$root"/tests/test_python_*.py
echo "Both installations work."
