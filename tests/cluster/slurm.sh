#!/usr/bin/env bash
# Runs scripts/train.sbatch under a one-node Slurm, signals it, and checks that it requeues and ends
# as an unbroken run. Needs root, slurm-wlm, munge, iproute2 and a build.
# shellcheck source=tests/cluster/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

start_slurm() {
    export SLURM_CONF=$work/slurm.conf
    mkdir state spool
    cat >"$SLURM_CONF" <<CONFIGURATION
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
ReturnToService=2
MailProg=/bin/true
SchedulerParameters=sched_interval=1,bf_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=ALL Default=YES State=UP
CONFIGURATION
    hostname localhost
    chmod 755 "$work"
    mungekey --create --keyfile munge.key
    munged --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
        --pid-file "$work/munge.pid" --log-file "$work/munge.log" --seed-file "$work/munge.seed"
    slurmctld
    slurmd -N localhost
}

has_left_the_queue() {
    [[ -z $(squeue --noheader --jobs "$1") ]]
}

has_started() {
    [[ $(grep -c '^output ' "$1.log") == "$2" ]]
}

# submit RUN [OPTION...] prints the job's number.
submit() {
    touch "$1.log"
    sbatch --parsable --output "$1.log" "$root/scripts/train.sbatch" "${options[@]}" --out "$@"
}

# interrupted_twice LAUNCHER
interrupted_twice() {
    echo "== With $1: signalled twice"
    local job
    job=$(FFNN_LAUNCHER=$1 submit "$1" --fresh)
    for start in 1 2; do
        wait_until has_started "$1" "$start"
        wait_until has_rows "$1" "$((10 * start))"
        scancel --batch --signal USR1 "$job"
    done
    wait_until has_left_the_queue "$job"
    grep -E '^(machine|resuming|Paused|Finished)' "$1.log"
    scontrol show job "$job" | grep 'Restarts=2 .*ExitCode=0:0'
    python "assert_same_run(Run('$1'), Run('unbroken'))
assert len(Run('$1').summary['resumes']) == 2 and Run('$1').summary['ranks'] == 2"
}

export OMPI_MCA_mpi_yield_when_idle=1 # Slurm is told of more CPUs than the machine need have
start_slurm
python 'write_data(rows=20000)'
options=(data.h5 --hidden "128,128" --batch-size 512 --dropout 0.1 --epochs 100 --patience 0
    --threads 1)

echo "== Unbroken"
wait_until has_left_the_queue "$(submit unbroken)"
grep '^Finished' unbroken.log
interrupted_twice mpirun
interrupted_twice srun

echo "== Slurm's own warning of the time limit requeues the job, and scancel ends it"
job=$(SBATCH_TIMELIMIT=2 submit limited --epochs 1000000)
wait_until has_started limited 2
grep '^Paused .* on a signal' limited.log
scancel "$job"
wait_until has_left_the_queue "$job"
scontrol show job "$job" | grep JobState=CANCELLED

echo "== A job that fails is not requeued"
job=$(submit failed --lr fast)
wait_until has_left_the_queue "$job"
scontrol show job "$job" | grep 'Restarts=0 .*ExitCode=2:0'
echo "PASSED: both launchers requeued twice and ended as the unbroken run"
