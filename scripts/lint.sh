#!/usr/bin/env bash
# Checks all code, tests included, with the formatter and the linters. Any finding fails it.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_build_packages libcmocka-dev libsimde-dev clang libomp-dev clang-format clang-tidy \
    shellcheck python3-flake8 python3-mypy python3-numpy

cd "$root"
failures=()

check() {
    echo "Running $1"
    "${@:2}" || failures+=("$1")
}

# on_files PATTERN COMMAND...
on_files() {
    find .ci include scripts src tests -type f -regextype posix-extended -regex "$1" -print0 |
        xargs -0 "${@:2}"
}

# clang-tidy takes each file's flags from a build with clang, which reports clang's warnings too.
# Each file gets a process of its own, because the analyser misjudges va_list in any but the first.
tidy() {
    configure build-lint -DCMAKE_C_COMPILER=clang -DFFNN_TESTS=ON &&
        on_files '(src|tests/unit)/.*\.c' -n 1 -P "$(nproc)" clang-tidy -p build-lint --quiet \
            2> >(grep -v 'warnings\? generated' >&2)
}

check clang-format on_files '.*\.[ch]' clang-format --dry-run --Werror
check includes "$PYTHON" scripts/check_includes.py
check shellcheck on_files '.*\.(sh|sbatch)|\.ci/run' shellcheck --external-sources
check flake8 "$PYTHON" -m flake8 scripts src tests
check mypy "$PYTHON" -m mypy --ignore-missing-imports --check-untyped-defs scripts src/python
check clang-tidy tidy

if ((${#failures[@]})); then
    echo "Failed: ${failures[*]}" >&2
    exit 1
fi
