#!/usr/bin/env bash
# Cross-compiles the kernel tests for AArch64, and runs them under qemu-user.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"

install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
mkdir -p "$root/build-neon"
cd "$root/build-neon"

# The floating-point options are those of CMakeLists.txt.
compile() {
    aarch64-linux-gnu-gcc -std=gnu11 -D_GNU_SOURCE -O3 -Wall -Wextra -ffp-contract=off \
        -fno-math-errno -fno-trapping-math -I "$root/src" -I "$root/tests" \
        -I "$root/tests/unit/freestanding" "$@"
}

for table in neon portable; do
    compile -c -DKERNEL_TABLE="kernels_$table" -DSIMD_HEADER="\"kernels/simd/$table.h\"" \
        "$root/src/kernels/table.c" -o "$table.o"
done
compile -c "$root/src/kernels/dispatch.c" "$root/tests/unit/bench.c"
for test in "$root"/tests/unit/kernels/*.c; do
    compile -static "$test" ./*.o -lm -o test
    qemu-aarch64 ./test
done
echo "All kernel tests passed on AArch64."
