#!/usr/bin/env bash
# Stands in for ssh: runs a command on one of the hosts that common.sh adds.
# Usage: enter_host.sh ADDRESS COMMAND...
host=host${1##*.}
shift
exec nsenter --net="/run/netns/$host" unshare --uts bash -c "hostname $host; $*"
