#!/usr/bin/env bash
# The monitor on cgroup v2, on a NUMA host with and without libnuma, and with CPU hotplug.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 2x4x2
source "$ROOT/tests/lib/monitor.sh"

groups=/sys/fs/cgroup

enter() {
    echo "$BASHPID" >"$groups/$1/cgroup.procs"
    exec "${@:2}"
}

limits_are_followed() {
    echo '+cpu +cpuset +pids +memory' >"$groups/cgroup.subtree_control"
    mkdir -p "$groups/pod/box"
    echo '+cpu +cpuset +pids' >"$groups/pod/cgroup.subtree_control"
    echo '20000 100000' >"$groups/pod/cpu.max"
    echo '300000 100000' >"$groups/pod/box/cpu.max"
    echo 500M >"$groups/pod/memory.max"
    echo 77 >"$groups/pod/box/pids.max"
    echo 2-5 >"$groups/pod/cpuset.cpus"
    start enter pod/box shim numactl --interleave 0-1 "$PROGRAMS/activity" work
    await limits "last | [.cgroup_version, .quota_us, .cgroup, .memory_max, .pids_max, .cpuset, .memory_policy, .nodes] ==
        [2, 20000, \"$groups/pod\", 524288000, 77, \"2-5\", 3, \"0-1\"]"
    await window 'any(.throttled_periods > 0 and .throttled_us > 0)'
    echo max >"$groups/pod/cpu.max"
    echo 8-9 >"$groups/pod/cpuset.cpus"
    await limits 'last | .cpuset == "8-9" and .quota_us == 300000'
    await mask 'any(.name == "work" and .cpus == "8-9")'
    stop
}
check "nested v2 limits, the memory policy, throttling and a resized cpuset" limits_are_followed

memory_is_located() {
    start shim numactl --cpunodebind 0 --membind 1 "$PROGRAMS/activity" touch
    await memory 'any(.bytes | .[1] > 25e6 and .[1] < 45e6 and .[0] < 3e6)'
    stop
}
check "libnuma tells on which node the memory lies" memory_is_located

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
