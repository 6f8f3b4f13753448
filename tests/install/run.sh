#!/usr/bin/env bash
# Builds a clone of the last commit, installs it into a prefix and as a .deb, deletes the clone and
# its build, and uses each installation. The .deb goes into this system, and is removed again.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/setup.sh"

if dpkg-query -W -f '${db:Status-Status}' ffnn 2>/dev/null | grep -q '^installed'; then
    echo "The package ffnn is installed, and this test would remove it." >&2
    exit 2
fi
install_build_packages git gfortran help2man dpkg-dev file python3-h5py python3-matplotlib \
    python3-onnx python3-sklearn
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod a+rx "$work" # apt reads the package as another user

export PYTHONDONTWRITEBYTECODE=1 # which purging the package would leave behind
use() (
    cd "$(mktemp -d -p "$work")"
    [[ $(command -v ffnn_train) == "$1/bin/ffnn_train" ]]
    "$root/tests/install/use.sh"
    "$PYTHON" "$root/tests/install/use.py" "$1"
    cmake -S "$1/share/doc/ffnn/docs/examples" -B examples --log-level=WARNING
    cmake --build examples
    examples/predict_c ffnn-run 490 | grep 'right [01]'
    examples/predict_fortran ffnn-run 490 | grep 'right [01]'
)

git clone --quiet "file://$root" "$work/clone"
cmake -S "$work/clone" -B "$work/clone/build" -DCMAKE_INSTALL_PREFIX="$work/prefix"
cmake --build "$work/clone/build" --parallel "$(nproc)" --target install
cpack --config "$work/clone/build/CPackConfig.cmake" -B "$work"
rm -rf "$work/clone" "$work/_CPack_Packages"

PYTHONPATH=$work/prefix/lib/python3/dist-packages PATH=$work/prefix/bin:$PATH use "$work/prefix"
rm -rf "$work/prefix"

trap 'apt_get purge -y ffnn; rm -rf "$work"' EXIT
apt_get install -y --no-install-recommends "$work"/ffnn_*.deb
PATH=/usr/bin:/bin use /usr
echo "Both installations work."
