#!/usr/bin/env bash
# Measures what a step costs on one rank, and on two over shared memory and TCP links of several
# speeds, for docs/clusters.md. Needs root, iproute2, two idle cores and a build.
# Usage: tests/cluster/cost.sh [/PATH/TO/ffnn_train...]    (several are run in turn, to compare)
# shellcheck source=tests/cluster/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

(($#)) || set -- "$FFNN_TRAIN"
programs=("$@")
add_hosts 2
python 'random = np.random.default_rng(0)
for name, inputs, classes in ("tabular", 54, 7), ("medium", 784, 10):
    write_hdf5(name + ".h5", x=random.normal(size=(5120, inputs)).astype("f4"),
               y=random.integers(classes, size=5120))'
declare -A hidden=([tabular]="256,256,256" [medium]="512,256")

# The hosts share this machine, so mpirun would bind both ranks to its first core.
# shellcheck disable=SC2016
on_own_core=(bash -c 'exec taskset -c "${OMPI_COMM_WORLD_RANK:-0}" "$@"' -)

# measure LINK EPOCHS [LAUNCHER...] prints the fastest of five runs, in milliseconds a step.
measure() {
    local workload repeat program
    for workload in tabular medium; do
        rm -rf runs
        for repeat in 1 2 3 4 5; do
            for program in "${!programs[@]}"; do
                timeout 60 "${@:3}" "${on_own_core[@]}" "${programs[program]}" "$workload.h5" \
                    --preset plain --optimizer adamw --lr 0.001 --hidden "${hidden[$workload]}" \
                    --batch-size 256 --epochs "$2" --threads 1 --quiet --out "runs/$program/$repeat"
            done
        done
        python "for program in sorted(Path('runs').iterdir()):
    best = max((Run(r).summary for r in program.iterdir()), key=lambda s: s['samples_per_second'])
    parts = [1e3 * best['seconds'][p] / best['step'] for p in ('compute', 'allreduce', 'waiting')]
    print(f'{\"$1\":14} {\"$workload\":8} {program.name:>7}', *(f'{p:9.3f}' for p in [*parts, sum(parts)]))"
    done
}

limit_links() {
    for host in 1 2; do
        tc -n "host$host" qdisc replace dev eth0 root tbf rate "$1" burst "$2" latency 50ms
    done
}

echo "link           workload program   compute allreduce   waiting      step"
measure "one rank" 5
measure "shared memory" 5 mpirun --bind-to none -n 2
measure "TCP" 5 "${across_hosts[@]}"
limit_links 10gbit 128kb
measure "TCP 10 Gbit/s" 5 "${across_hosts[@]}"
limit_links 1gbit 70kb
measure "TCP 1 Gbit/s" 2 "${across_hosts[@]}"
