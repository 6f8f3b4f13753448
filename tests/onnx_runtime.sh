#!/usr/bin/env bash
# Checks the ONNX export against ONNX Runtime, which Debian lacks, from conda-forge.
set -euo pipefail
# shellcheck source=tests/conda_python.sh
source "$(dirname "${BASH_SOURCE[0]}")/conda_python.sh"

"$prefix/bin/python" -c 'import onnxruntime; print("ONNX Runtime", onnxruntime.__version__)'
every_test "$prefix/bin/python" "$root/tests/test_export.py" -k onnxruntime
