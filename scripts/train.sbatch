#!/usr/bin/env bash
# A Slurm job that trains until the run is finished, requeueing itself whenever its time runs out.
#
#   sbatch [SBATCH_OPTION...] scripts/train.sbatch DATA --out RUN [FFNN_TRAIN_OPTION...]
#
# A task is an MPI rank, and its CPUs are the rank's threads. Options given to sbatch override
# those below. These variables are read:
#   FFNN_TRAIN          the program (default: ffnn_train, on the PATH)
#   FFNN_LAUNCHER       mpirun (the default), or srun where Slurm has PMIx
#   FFNN_MOST_RESTARTS  gives up after this many restarts (default: 100)

#SBATCH --job-name=ffnn
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

set -u
readonly PAUSED=75 KILLED_BY_USR1=$((128 + $(kill -l USR1)))

if [[ ${FFNN_LAUNCHER:-mpirun} == srun ]]; then
    launcher=(srun --mpi=pmix --cpus-per-task "${SLURM_CPUS_PER_TASK:-1}")
else
    # Unbound ranks divide the job's cores among themselves. Bound ones might get one core each.
    launcher=(mpirun --bind-to none ${SLURM_NTASKS:+-n "$SLURM_NTASKS"})
fi

# Slurm signals only this shell, which runs a trap only while it has no command in the foreground.
"${launcher[@]}" "${FFNN_TRAIN:-ffnn_train}" "$@" &
trainer=$!
trap 'interrupted=yes; kill -USR1 "$trainer"' USR1
interrupted=yes
while [[ $interrupted ]]; do
    interrupted=
    wait "$trainer"
    code=$?
done

# The signal kills a launcher that has only just started, before anything could be lost.
if ((code == PAUSED || code == KILLED_BY_USR1)); then
    if ((${SLURM_RESTART_COUNT:-0} < ${FFNN_MOST_RESTARTS:-100})); then
        scontrol requeue "$SLURM_JOB_ID"
    else
        echo "Not requeued after ${SLURM_RESTART_COUNT:-0} restarts. Submit again to go on." >&2
    fi
fi
exit "$code"
