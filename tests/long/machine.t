#!/usr/bin/env bash
# The monitor on a NUMA host without libnuma, and with CPU hotplug.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 2x4x2
source "$ROOT/tests/lib/monitor.sh"

without_libnuma() {
    mkdir hidden
    : >hidden/libnuma.so.1
    start shim LD_LIBRARY_PATH="$PWD/hidden" env -u LD_LIBRARY_PATH \
        numactl --cpunodebind 0 --membind 1 "$PROGRAMS/activity" touch
    await memory 'any(.bytes | .[1] > 25e6 and .[0] < 3e6)'
    stop
    is "$(LD_LIBRARY_PATH=hidden afftrace topo --json)" "$(afftrace topo --json)"
}
check "sysfs and /proc tell the same where libnuma does not load" without_libnuma

cpu_goes_offline() {
    local switch=/sys/devices/system/cpu/cpu7/online
    start shim taskset -c 6-7 "$PROGRAMS/activity" work
    await window 'length > 0'
    echo 0 >"$switch"
    defer eval "echo 1 >$switch"
    await limits 'last.cpuset == "0-6,8-15"'
    await window 'last.busy | .[7] == 255 and .[6] <= 100'
    echo 1 >"$switch"
    await window 'last.busy[7] <= 100'
    stop
    afftrace report --json | json_is - '[.complete, .hosts[0].online]' '[true,16]'
}
check "a CPU goes offline and comes back" cpu_goes_offline

finish
