#!/usr/bin/env bash
# Checks the ONNX export against ONNX Runtime, which Debian lacks, from conda-forge.
set -euo pipefail
# shellcheck source=tests/conda_python.sh
source "$(dirname "${BASH_SOURCE[0]}")/conda_python.sh"

# ffnn_export gets this Python, and the tests keep the compiler that built libffnn.
mkdir -p "$prefix/python-alone"
ln -sf ../bin/python3 "$prefix/python-alone/"
PATH=$prefix/python-alone:$PATH
"$prefix/bin/python" -c 'import onnxruntime; print("ONNX Runtime", onnxruntime.__version__)'
every_test "$prefix/bin/python" "$root/tests/test_export.py" -k onnxruntime
