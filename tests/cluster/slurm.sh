#!/usr/bin/env bash
# Runs scripts/train.sbatch under a one-node Slurm, signals it, and checks that it requeues and ends
# as an unbroken run; then a job array, and launches from salloc's shell. Needs root, slurm-wlm,
# munge, iproute2 and a build.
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
LaunchParameters=use_interactive_step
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

# The last task to start takes the array's own job number, so that is the one to signal.
signalled_in_an_array() {
    echo "== An array, in which one task has finished, one was cancelled and one is signalled"
    cat >sweep.sbatch <<SCRIPT
#!/usr/bin/env bash
#SBATCH --array=0-2 --ntasks=1 --output=task%a.log
#SBATCH --signal=B:USR1@120 --requeue --open-mode=append
epochs=(1 1000000 1000000)
exec "$root/scripts/train.sbatch" ${options[*]} --out task\$SLURM_ARRAY_TASK_ID \\
    --epochs \${epochs[SLURM_ARRAY_TASK_ID]}
SCRIPT
    local array
    touch task{0,1,2}.log
    array=$(sbatch --parsable sweep.sbatch)
    wait_until has_left_the_queue "${array}_0"
    wait_until has_rows task1 1
    scancel "${array}_1"
    wait_until has_left_the_queue "${array}_1"
    wait_until has_rows task2 1
    scontrol show job "${array}_2" | grep "^JobId=$array "
    scancel --batch --signal USR1 "${array}_2"
    wait_until has_started task2 2
    scontrol --oneliner show job "${array}_0" | grep -o 'JobState=COMPLETED .*Restarts=0'
    scontrol --oneliner show job "${array}_1" | grep -o 'JobState=CANCELLED .*Restarts=0'
    scontrol --oneliner show job "${array}_2" | grep -o 'JobState=RUNNING .*Restarts=1'
    grep '^resuming' task2.log
    scancel "$array"
    wait_until has_left_the_queue "$array"
}

# script gives salloc the terminal that its shell needs.
typed_after_salloc() {
    echo "== Commands typed in salloc's shell"
    local train="$FFNN_TRAIN ${options[*]} --epochs 2"
    SHELL=/bin/sh script --quiet --command "salloc --ntasks 2" salloc.log >/dev/null <<TYPED
printenv SLURM_PTY_PORT >port
srun --mpi=pmix $train --out by-srun </dev/null
mpirun --bind-to none $train --out by-mpirun </dev/null
$train --out alone
srun $train --out unconnected </dev/null
exit
TYPED
    grep -aE '^machine|error:' salloc.log
    grep -aq 'error: the launcher started 2 tasks' salloc.log
    [[ -s port && ! -e unconnected ]]
    python "assert [Run(r).summary['ranks'] for r in ('by-srun', 'by-mpirun', 'alone')] == [2, 2, 1]"
}

export OMPI_MCA_mpi_yield_when_idle=1 # Slurm is told of more CPUs than the machine need have
start_slurm
python 'write_data(rows=20000)'
options=(data.h5 --hidden "128,128" --batch-size 512 --dropout 0.1 --epochs 200 --patience 0
    --threads 1 --trials off)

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

echo "== Nor is one that reached --stop-after"
job=$(submit stopped --stop-after 3)
wait_until has_left_the_queue "$job"
scontrol show job "$job" | grep 'Restarts=0 .*ExitCode=75:0'

signalled_in_an_array
typed_after_salloc
echo PASSED
