#!/usr/bin/env bash
# topo on NUMA, SMT and cgroup v2.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 2x4x2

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

finish
