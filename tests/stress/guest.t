#!/usr/bin/env bash
# What needs a kernel of its own: CPUs that go away, and masks wider than cpu_set_t.
source "$(dirname "$0")/stress.sh"
in_guest 1x4x1 possible_cpus=2048

# Emulation is slow, and more rounds would add nothing.
STRESS=short

cpu_online() {
    echo "$2" >"/sys/devices/system/cpu/cpu$1/online"
}

cpus_go_offline() {
    local cpu
    steady_begin floating 3
    for cpu in 3 1; do
        defer cpu_online "$cpu" 1
        cpu_online "$cpu" 0
        rounds_pass
    done
    for cpu in 3 1; do cpu_online "$cpu" 1; done
    rounds_pass
    steady_end
    only_samples_may_lack
}

wide_masks() {
    steady_begin wide 2
    steady_end
    events >events.json
    json_is events.json '[.[] | select(.requested == "0-3,2047")] | length' "$(stat -c %s rounds)"
}

check_both "masks of 2,048 bits" wide_masks
check_both "CPUs go offline and come back" cpus_go_offline
finish
