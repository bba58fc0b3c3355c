#!/usr/bin/env bash
# The monitor and topo on NUMA, SMT and cgroup v2.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 2x4x2
source "$ROOT/tests/lib/monitor.sh"

groups=/sys/fs/cgroup

topology_matches_hwloc() {
    needs lstopo-no-graphics python3
    lstopo-no-graphics --no-io --whole-system --of xml machine.xml
    afftrace topo --json >topo.json
    python3 - <<'PYTHON' >hwloc.json
import json, xml.etree.ElementTree as tree
def sets(kind):
    masks = (int("".join(word[2:].zfill(8) for word in item.get("cpuset").split(",")), 16)
             for item in tree.parse("machine.xml").iter("object") if item.get("type") == kind)
    return sorted([cpu for cpu in range(16) if mask >> cpu & 1] for mask in masks)
print(json.dumps([sets(kind) for kind in ("Core", "L3Cache", "NUMANode", "Package")]))
PYTHON
    json_is topo.json '.cpus | [group_by(.core), group_by(.l3), group_by(.node), group_by(.socket)] |
        map(map(map(.cpu)) | sort)' "$(jq -c . hwloc.json)"
    json_is topo.json '[.online, .distances, .cgroup_version]' '[16,[[10,20],[20,10]],2]'
    taskset -c 2-5 afftrace topo | contains - '^allowed +2-5: 4 of 16 CPUs, on 2 cores$'
}
check "cores, caches, nodes and sockets are hwloc's" topology_matches_hwloc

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

finish
