# shellcheck shell=bash
# What the scripts in this folder share. Each runs as root, in namespaces of its own: nothing that
# it starts can reach the machine's network, or outlive it.
set -euo pipefail

if [[ -z ${FFNN_ISOLATED:-} ]]; then
    FFNN_ISOLATED=yes exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc \
        "$BASH" "$0" "$@"
fi

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export FFNN_TRAIN=${FFNN_BIN:-$root/build/bin}/ffnn_train
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export TMPDIR=$work
mount -t tmpfs none /dev/shm

# Slurm and mpirun both need an address besides the loopback's.
ip link set lo up
ip link add switch type bridge
ip address add 10.77.0.254/24 dev switch
ip link set switch up

# Runs Python that may use the tests' helpers.
python() {
    PYTHONPATH=$root/tests "${PYTHON:-/usr/bin/python3}" -c "from jobs import *
from runs import *
$1"
}

wait_until() {
    local deadline=$((SECONDS + 300))
    until "$@"; do
        if ((SECONDS > deadline)); then
            echo "FAILED: still waiting for: $*" >&2
            tail ./*.log >&2
            exit 1
        fi
        sleep 0.1
    done
}

# has_rows RUN COUNT: whether the run's metrics.csv has more than that many rows.
has_rows() {
    [[ -e $1/metrics.csv ]] && (($(wc -l <"$1/metrics.csv") > $2 + 1))
}

# add_hosts COUNT: each is a network namespace joined to the switch. Sets `across_hosts` to an
# mpirun command with one rank on each, talking TCP.
add_hosts() {
    mount -t tmpfs none /run
    for host in $(seq "$1"); do
        ip netns add "host$host"
        ip link add "port$host" type veth peer name eth0 netns "host$host"
        ip link set "port$host" master switch up
        ip -n "host$host" address add "10.77.0.$host/24" dev eth0
        ip -n "host$host" link set eth0 up
        ip -n "host$host" link set lo up
        echo "10.77.0.$host slots=1"
    done >hostfile
    # shellcheck disable=SC2034
    across_hosts=(mpirun --hostfile "$work/hostfile" --bind-to none --mca pml ob1 --mca btl "tcp,self"
        --mca plm_rsh_agent "$root/tests/cluster/enter_host.sh" --mca plm_rsh_no_tree_spawn 1)
}
