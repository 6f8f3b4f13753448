#!/usr/bin/env bash
# Uses each of the installed programs that are on PATH, in the current folder.
set -euo pipefail
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# Open MPI 4's and 5's words for more ranks than cores. MPICH needs none.
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

train() {
    mpirun -n 2 ffnn_train data.h5 --hidden 16 --epochs 30 --batch-size 50 \
        --lr 0.02 --threads 1 --quiet "$@"
}

seq 500 | awk 'BEGIN { print "x,side" } { print $1 "," ($1 > 250 ? "right" : "left") }' >data.csv
ffnn_prepare data.csv --target side -o data.h5

code=0
train --stop-after 20 || code=$?
((code == 75))
train
tr -d ' \n' <ffnn-run/summary.json | grep -q '"status":"finished".*"ranks":2,.*"resumes":\[20\]'

printf 'x\n10\n490\n' >new.csv
[[ $(ffnn_predict ffnn-run new.csv | cut -d, -f1 | xargs) == "prediction left right" ]]
ffnn_eval ffnn-run data.csv
ffnn_info ffnn-run
ffnn_export ffnn-run -o model.onnx
ffnn_report ffnn-run
