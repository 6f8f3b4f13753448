#!/usr/bin/env bash
# Trains across four hosts over TCP, and kills one of them. Needs root, iproute2 and a build.
# shellcheck source=tests/cluster/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

export OMPI_MCA_mpi_yield_when_idle=1 # the hosts share this machine's cores
add_hosts 4
python 'write_table(rows=2001)'
train=("$FFNN_TRAIN" table.csv --target answer --hidden "32,32" --batch-size 128 --dropout 0.1
    --optimizer adamw --precision fp32 --threads 1)

echo "== Four hosts agree with one rank"
"${train[@]}" --epochs 3 --out alone --quiet
"${across_hosts[@]}" "${train[@]}" --epochs 3 --out together
python 'assert Run("together").summary["ranks"] == 4
assert_close(Run("together").weights, Run("alone").weights)'

echo "== A host is killed"
train+=(--epochs 100 --checkpoint-every 20 --quiet)
"${across_hosts[@]}" "${train[@]}" --out unbroken
"${across_hosts[@]}" "${train[@]}" --out run >killed.log 2>&1 &
wait_until has_rows run 10
ip netns pids host3 | xargs kill -KILL
if wait $!; then
    echo "FAILED: the job did not notice" >&2
    exit 1
fi
cp -r run fewer

echo "== The run goes on, on four hosts and on two"
"${across_hosts[@]}" "${train[@]}" --out run
"${across_hosts[@]}" -n 2 "${train[@]}" --out fewer
python 'run, fewer, unbroken = map(Run, ["run", "fewer", "unbroken"])
assert_same_run(run, unbroken)
assert 0 < run.summary["resumes"][0] < run.summary["step"]
assert fewer.summary["ranks"] == 2
assert_identical({"step": fewer.history["step"]}, {"step": unbroken.history["step"]})
assert abs(fewer.summary["validation"]["loss"] - unbroken.summary["validation"]["loss"]) < 0.02
print("PASSED: resumed at step", run.summary["resumes"][0], "and ended as the unbroken run")'
