#!/bin/sh
# Builds the readers' fuzz target with clang, ASan and UBSan, and runs it on one core.
# Usage: tests/fuzz/run.sh [SECONDS]    The corpus and any failing input stay in build/fuzz.
set -eu
seconds=${1:-600}
root=$(cd "$(dirname "$0")/../.." && pwd)
out=$root/build/fuzz

CC=clang cmake -S "$root" -B "$out" -DCMAKE_BUILD_TYPE=RelWithDebInfo \
    -DFFNN_SANITIZE=address,undefined -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link -DFFNN_FUZZ=ON
cmake --build "$out" --target fuzz_readers

mkdir -p "$out/corpus"
seed() { printf '%b' "$2" >"$out/corpus/$1"; }
seed comma '\0a,b,c,y\n1.5,2024-01-31T10:00:00+01:00,true,"p, ""q"""\n-2e3,5 Mar 2024,no,r\nNA,,?,r\n'
seed semicolon '\040Title\r\n\r\na;b;y\r\n1.234,5;31/12/2024;1\r\n-999;1.2.2024;0\r\n(7 %);;1\r\n'
seed aligned '\0# x[0] x[1] y\n  1.0D+03\t2  3\n  4  5  6\n'
seed headerless '\00041,2,3%\n4,5,"6,000.5"\n'
seed number '\0-1234567890.123456789e-12'
seed idx '\0\0\0\010\002\0\0\0\002\0\0\0\002abcd'

# The target writes its files where it runs, and syncs them: memory is much the fastest place.
scratch=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
OMP_NUM_THREADS=1 "$out/bin/fuzz_readers" -max_total_time="$seconds" -max_len=512 -len_control=0 \
    -timeout=10 -artifact_prefix="$out/" "$out/corpus"
