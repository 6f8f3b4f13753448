#!/usr/bin/env bash
# Looks for data races with ThreadSanitizer, which needs a build of its own: in eight threads that
# predict from one model, in reading and streaming rows, in the trainer's steps, and in trials and
# folds that run side by side.
# The build is Clang's, whose OpenMP tells the sanitizer how its threads synchronise. GCC's does not.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"

install_build_packages clang libomp-dev libclang-rt-dev python3-numpy python3-h5py
build "$root/build"
mkdir -p "$root/build-threads"
cd "$root/build-threads"
clang -c "$root/tests/uncrowded.c"
CC=clang configure . -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 -DFFNN_SANITIZE=thread \
    -DCMAKE_EXE_LINKER_FLAGS="\"$PWD/uncrowded.o\" -Wl,--wrap=pinning_team_is_crowded"
cmake --build . --parallel "$(nproc)" --target ffnn ffnn_train
clang -g -fsanitize=thread -pthread -I"$root/include" "$root/tests/callers/threads.c" -Llib -lffnn \
    -Wl,-rpath,"$PWD/lib" -o threads

# OpenMP's own library is not instrumented. Its warning asks for ignore_noninstrumented_modules, but
# on Linux that would also hide every race in ffnn's own calls of memset and memcpy.
echo "called_from_lib:libomp.so" >suppressions
export TSAN_OPTIONS="suppressions='$PWD/suppressions' halt_on_error=1"
PYTHONPATH=$root/tests "$PYTHON" "$root/tests/races.py"
echo "ThreadSanitizer found nothing."
