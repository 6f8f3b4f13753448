#!/usr/bin/env bash
# Installs what is missing, builds ffnn, trains it on Fashion-MNIST under MPI on every core, and
# prints the test accuracy. Everything goes into ./ffnn-quickstart; a second run resumes there.
# Usage: scripts/quickstart.sh [TRAINING_OPTION...]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

bin=$root/build/bin
images=/usr/share/datasets/fashion-mnist

show() {
    echo
    echo "\$ ${*//"$bin/"/}"
    "$@"
}

# Open MPI's default of one rank per core knows nothing of a container's CPU quota or mask.
# The trainer does, and reports it as its threads.
usable_cores() {
    "$bin/ffnn_train" "$1" --hidden 1024 --batch-size 4096 --dry-run |
        sed -n 's/^machine .* x \([0-9]*\) thread.*/\1/p'
}

train_on_images() {
    local part ranks
    for part in train t10k; do
        [[ -f $part.h5 ]] || show "$bin/ffnn_prepare" "$images/$part-images-idx3-ubyte.gz" \
            --labels "$images/$part-labels-idx1-ubyte.gz" -o "$part.h5"
    done
    # Past 8 ranks each would have too few rows of a batch, so further cores become threads.
    ranks=$(usable_cores t10k.h5)
    show mpirun --bind-to none -n "$((ranks < 8 ? ranks : 8))" "$bin/ffnn_train" train.h5 \
        --out "$run" "$@"
}

install_build_packages python3-matplotlib
[[ -d $images ]] || install_packages dataset-fashion-mnist || true
build "$root/build"

mkdir -p ffnn-quickstart
cd ffnn-quickstart
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
unset OMP_NUM_THREADS # the trainer divides the cores among the ranks
if [[ -d $images ]]; then
    run=run scored=t10k.h5
    train_on_images "$@"
else
    echo "Fashion-MNIST could not be installed, so this trains and scores the built-in example."
    run=ffnn-example scored=ffnn-example/spiral.h5
    show mpirun --bind-to none -n 1 "$bin/ffnn_train"
fi
show "$bin/ffnn_eval" "$run" "$scored"
show "$bin/ffnn_report" "$run" -o report.html
echo
echo "The model is $PWD/$run/model.h5, and its plots are in $PWD/report.html."
