#!/usr/bin/env bash
# A Slurm job that trains until the run is finished, requeueing itself whenever its time runs out.
#
#   sbatch [SBATCH_OPTION...] train.sbatch DATA --out RUN [FFNN_TRAIN_OPTION...]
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
USR1=$(kill -l USR1)
readonly USR1 PAUSED=75 STOPPED_AS_ASKED=76

if [[ ${FFNN_LAUNCHER:-mpirun} == srun ]]; then
    launcher=(srun --mpi=pmix --cpus-per-task "${SLURM_CPUS_PER_TASK:-1}")
else
    # Unbound ranks divide the job's cores among themselves. Bound ones might get one core each.
    launcher=(mpirun --bind-to none ${SLURM_NTASKS:+-n "$SLURM_NTASKS"})
fi

# Signals those of a process and its descendants that catch USR1, or block it to wait for it as srun
# does. It would kill the others, such as a launcher that is a shell script or has only just
# started, and leave their ranks running.
ask_to_pause() {
    local heard child
    heard=$(awk '/^Sig(Cgt|Blk):/ { printf "0x%s | ", $2 } END { print 0 }' "/proc/$1/status" 2>/dev/null)
    if ((heard >> (USR1 - 1) & 1)); then
        kill -USR1 "$1" 2>/dev/null
    fi
    grep -ls "^PPid:.$1$" /proc/[0-9]*/status | while IFS=/ read -r _ _ child _; do
        ask_to_pause "$child"
    done
}

# Slurm signals only this shell, which runs a trap only while it has no command in the foreground.
signalled=
trap 'signalled=yes' USR1
"${launcher[@]}" env FFNN_STOP_AFTER_CODE=$STOPPED_AS_ASKED "${FFNN_TRAIN:-ffnn_train}" "$@" &
trainer=$!
[[ $signalled ]] || wait "$trainer"
# The ranks may not be listening yet, so ask again every five seconds.
for ((tick = 0; ; tick++)); do
    kill -0 "$trainer" 2>/dev/null || break
    ((tick % 25)) || ask_to_pause "$trainer"
    sleep 0.2
done
wait "$trainer"
code=$?

# The signal kills a rank that has only just started, before anything could be lost. MPICH then
# exits with the signal's own number.
if ((code == PAUSED || code == 128 + USR1 || code == USR1)); then
    if ((${SLURM_RESTART_COUNT:-0} < ${FFNN_MOST_RESTARTS:-100})); then
        # One task of an array has the array's own number, which would requeue every task.
        task=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
        scontrol requeue "${task:-$SLURM_JOB_ID}"
    else
        echo "Not requeued after ${SLURM_RESTART_COUNT:-0} restarts. Submit again to go on." >&2
    fi
fi
exit $((code == STOPPED_AS_ASKED ? PAUSED : code))
