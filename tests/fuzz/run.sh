#!/bin/sh
# Builds the readers' fuzz target with clang, ASan and UBSan, and runs it on one core.
# Usage: tests/fuzz/run.sh [SECONDS]    The corpus and any failing input stay in build/fuzz.
set -eu
seconds=${1:-600}
root=$(cd "$(dirname "$0")/../.." && pwd)
out=$root/build/fuzz

mkdir -p "$out/corpus"

# Not through CMake, which would also build the kernels: under these sanitizers they take minutes.
# From an archive, the linker takes only what the readers use.
cd "$out"
flags="-O1 -g -fopenmp -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all"
flags="$flags -std=c11 -D_GNU_SOURCE -DFFNN_CSV=1 -DFFNN_NETCDF=1 $(pkg-config --cflags hdf5)"
rm -f ./*.o readers.a
# shellcheck disable=SC2046,SC2086 # the flags are meant to be split
{
    (cd "$root/src" && find base store formats data convert model/features -name '*.c') |
        while read -r file; do
            clang $flags -I"$root/src" -c "$root/src/$file" -o "$(echo "$file" | tr / _).o"
        done
    ar rc readers.a ./*.o
    clang $flags -I"$root/src" "$root/tests/fuzz/readers.c" readers.a \
        $(pkg-config --libs hdf5) -lcsv -lnetcdf -ljansson -lz -lm -o readers
}

seed() { printf '%b' "$2" >"$out/corpus/$1"; }
seed comma '\0a,b,c,y\n1.5,2024-01-31T10:00:00+01:00,true,"p, ""q"""\n-2e3,5 Mar 2024,no,r\nNA,,?,r\n'
seed semicolon '\040Title\r\n\r\na;b;y\r\n1.234,5;31/12/2024;1\r\n-999;1.2.2024;0\r\n(7 %);;1\r\n'
seed aligned '\0# x[0] x[1] y\n  1.0D+03\t2  3\n  4  5  6\n'
seed headerless '\00041,2,3%\n4,5,"6,000.5"\n'
seed units '\0a,b,c,y\n[m],1/s,,kg\n007,2024-03,Oslo,1.5-\n012,Q2 2024,OSLO,0.25-110\n'
seed times '\0a\tb\ty\n2:30 PM\tMon Mar 25 14:30:00 2024\t"\n125:30:00\t20240325T1430Z\t"\n'
seed foreign '\0%% note\n-1 3:0.5 7:1\n'
seed number '\0-1234567890.123456789e-12'
seed idx '\0\0\0\010\002\0\0\0\002\0\0\0\002abcd'

# The target writes its files where it runs, and syncs them: memory is much the fastest place.
scratch=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
OMP_NUM_THREADS=1 "$out/readers" -max_total_time="$seconds" -max_len=512 -len_control=0 \
    -timeout=10 -artifact_prefix="$out/" "$out/corpus"
