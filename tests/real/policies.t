#!/usr/bin/env bash
# Each policy's real masks, read from /proc, on two nodes of four cores with two siblings each.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 2x4x2
source "$ROOT/tests/lib/affinity.sh"

masks=$PROGRAMS/masks

# start_pool POLICY NAME THREADS [VARIABLE=VALUE...]: busy threads that their program pins to CPU 0.
start_pool() {
    start_under "$1" "${@:4}" "$masks" "threads=$3" [ "name=$2" set=0 busy=stop ] threads=2 [ name=sleeper idle=stop ]
}

spread_is_even_and_stable() {
    start_pool spread busy 4
    await_masks busy "cores=4 nodes=2,2" 3
    await_masks sleeper "0-15 0-15"
}
check "spread: separate cores, both nodes, idle threads float, and nothing moves" spread_is_even_and_stable

pool_covers() {
    start_pool "$1" busy "$2"
    await_masks busy "$3"
}
check "compact: separate cores of one node" pool_covers compact 3 "cores=3 nodes=3"

inherited_pin() {
    start_under auto "$masks" set=0 threads=2 [ name=busy busy=stop ]
    await_masks busy "cores=2 nodes=*"
}
check "auto: threads that queue in an inherited pin get separate cores" inherited_pin

unpin_floats() {
    shim AFFSHIM_POLICY=unpin "$masks" set=0 until=0-15 work=300 real >out
    is "$(<out)" "real 0-15"
}
check "unpin: everything floats" unpin_floats

siblings_then_floating() {
    start_under spread taskset -c 0-3 "$masks" threads=3 [ name=busy busy=stop ] idle=again threads=2 [ name=busy busy=stop ]
    await_masks busy "cores=2 nodes=3"
    : >again
    await_masks busy "0-3 0-3 0-3 0-3 0-3"
}
check "spread: siblings are used last, and too many threads float" siblings_then_floating

auto_leaves_health_alone() {
    shim AFFSHIM_POLICY=auto "$masks" attr=2 threads=1 [ work=700 real ] attr=3,4 threads=1 [ work=700 real ] \
        work=700 real >out
    is "$(sort out | xargs)" "real 0-15 real 2 real 3-4"
    is "$(count_of placement)" 0
}
check "auto: a healthy job is left alone, pinned or not" auto_leaves_health_alone

numa_deals_processes() {
    start_under numa "$masks" forks=4 [ set=0 name=worker idle=stop ]
    await_masks worker "0-7 0-7 8-15 8-15"
    local pid
    for pid in $(pgrep -x worker); do
        echo "$(awk '/^Cpus_allowed_list/ { print $2 }' "/proc/$pid/status") $(awk 'NR == 1 { print $2 }' "/proc/$pid/numa_maps")"
    done | sort -u | xargs >homes
    is "$(<homes)" "0-7 prefer:0 8-15 prefer:1"
}
check "numa: processes are dealt over nodes and prefer their memory" numa_deals_processes

numa_jobs_part() {
    start_under numa "$masks" name=job busy=stop
    start_under numa "$masks" name=job busy=stop
    await_masks job "0-7 8-15"
}
check "numa: two jobs take different nodes" numa_jobs_part

# gpu_add ADDRESS MODEL NODE
gpu_add() {
    mkdir "/sys/bus/pci/devices/$1"
    (cd "/sys/bus/pci/devices/$1" && echo 0x10de >vendor && echo 0x030200 >class && echo "$2" >device && echo "$3" >numa_node)
}

# rank_gets MASK LOCAL_RANK [VARIABLE=VALUE...]
rank_gets() {
    shim AFFSHIM_POLICY=numa "RANK=$2" "LOCAL_RANK=$2" WORLD_SIZE=2 LOCAL_WORLD_SIZE=2 "TORCHELASTIC_RUN_ID=$RANDOM" \
        "${@:3}" "$masks" forks=1 [ real ] >out 2>error
    is "$(<out)" "real $1"
}

numa_follows_gpus() {
    rank_gets 8-15 1
    mount -t tmpfs stand-in /sys/bus/pci/devices
    defer umount /sys/bus/pci/devices
    gpu_add 0000:17:00.0 0x20b0 1
    gpu_add 0000:b3:00.0 0x20b0 0
    rank_gets 8-15 0
    rank_gets 0-7 0 CUDA_VISIBLE_DEVICES=1,0
    rank_gets 8-15 1 CUDA_VISIBLE_DEVICES=0
    lacks error .
    gpu_add 0000:c1:00.0 0x2330 0
    rank_gets 0-7 0
    contains error "dealt evenly.*CUDA_DEVICE_ORDER"
    rank_gets 8-15 0 CUDA_DEVICE_ORDER=PCI_BUS_ID

    # A container that was given the second GPU alone.
    mount -t tmpfs stand-in /proc/driver
    defer umount /proc/driver
    install -D /dev/null /proc/driver/nvidia/gpus/0000:b3:00.0/information
    rank_gets 0-7 1
    rank_gets 0-7 0 CUDA_VISIBLE_DEVICES=0
    lacks error .
}
check "numa: a rank goes to its GPU's node, or is dealt evenly" numa_follows_gpus

cpuset_enter() {
    echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
    GROUP=$(mktemp -d /sys/fs/cgroup/job.XXXXXX)
    echo "$1" >"$GROUP/cpuset.cpus"
    echo "$BASHPID" >"$GROUP/cgroup.procs"
}

holes=1-3,6,9,12-13
policy_in_holes() {
    cpuset_enter "$holes"
    start_under "$1" "$masks" set=0 forks=3 [ set=1 name=busy busy=stop ]
    await_masks busy "$2" >out
    [[ $1 == numa || $1 == unpin || "$(<out) " =~ ^((1|2|3|6|9|12|13) )+$ ]] || fail "outside: $(<out)"
}
check "spread in a cpuset with holes" policy_in_holes spread "cores=3 nodes=2,1"
check "auto in a cpuset with holes" policy_in_holes auto "cores=3 nodes=*"
check "compact in a cpuset with holes" policy_in_holes compact "cores=3 nodes=3"
check "unpin in a cpuset with holes" policy_in_holes unpin "$holes $holes $holes"
check "numa in a cpuset with holes" policy_in_holes numa "1-3,6 * 9,12-13"

cpuset_is_followed() {
    cpuset_enter 0-3
    start_pool spread busy 2
    await_masks busy "cores=2 nodes=2"
    echo 8,10 >"$GROUP/cpuset.cpus"
    await_masks busy "8 10"
    echo 0-15 >"$GROUP/cpuset.cpus"
    await_masks busy "cores=2 nodes=1,1"
    await_masks sleeper "0-15 0-15"
}
check "placement follows a cpuset that moves and grows" cpuset_is_followed

neighbour_is_avoided() {
    start_under spread taskset -c 0,2 "$masks" name=busy busy=stop
    local first
    first=$(await_masks busy "cores=1 nodes=1" 1)
    taskset -c "$first" "$masks" busy=stop &
    await_masks busy $((2 - first))
}
check "a CPU that another process keeps busy is left" neighbour_is_avoided

jobs_share() {
    start_under spread taskset -c 0-3 "$masks" name=busy busy=stop
    shim AFFSHIM_POLICY=compact taskset -c 0-3 "$masks" name=busy busy=stop &
    local doomed=$!
    await_masks busy "cores=2 nodes=2"
    start_under spread taskset -c 0-3 "$masks" name=busy busy=stop
    await_masks busy "cores=2 nodes=3"
    kill -KILL "$doomed"
    await_masks busy "cores=2 nodes=2"
}
check "jobs take different cores, and one that dies frees its own" jobs_share

stop_anywhere() {
    kill -STOP "$1"
}

# A look reads the threads first, and /proc/stat last.
stop_within_a_look() {
    strace -qq -p "$1" -P /proc/stat -e inject=read:signal=STOP:when=1 -e signal=STOP -o stops &
    wait_for grep -qs 'stopped by SIGSTOP' stops
    kill "$!"
    wait "$!" || true
}

# pins_outlast_suspension HOW_THE_MONITOR_STOPS
pins_outlast_suspension() {
    local job monitor moved
    needs strace
    start_under spread AFFSHIM_INTERVAL=off "$masks" threads=2 [ name=busy busy=stop ]
    job=$!
    await_masks busy "cores=2 nodes=1,1" 2
    monitor=$(pgrep -nx afftrace)
    "$1" "$monitor"
    kill -STOP "$job"
    moved=$(count_of placement)
    sleep 3
    kill -CONT "$job" "$monitor"
    await_masks busy "cores=2 nodes=1,1" 2
    afftrace events --kind placement >moves
    contains moves "it is busy"
    lacks moves "no longer busy"
    is "$(count_of placement)" "$moved"
}
check "a job that is suspended along with its monitor keeps its pins" pins_outlast_suspension stop_anywhere
check "and does so if the monitor was in the middle of a look" pins_outlast_suspension stop_within_a_look

pins_do_not_leak() {
    shim AFFSHIM_POLICY=spread "$PROGRAMS/pinned_births" "$PROGRAMS/first_mask" >out
    is "$(xargs <out)" "$(printf '%s 16\n' pthread_create fork clone posix_spawn vfork system popen syscall exec | xargs)"
    shim AFFSHIM_POLICY=spread "$masks" until=one told via=pthread told via=syscall told >out
    is "$(xargs <out)" "told 0-15 told 0-15 told 0-15"
}
check "nothing inherits a pin, and nobody is told of one" pins_do_not_leak

pins_end_with_monitor() {
    start_under spread "$masks" threads=2 [ name=busy busy=stop ]
    await_masks busy "cores=2 nodes=1,1"
    # The guest runs nothing but this test.
    kill -KILL "$(pgrep -nx afftrace)"
    await_masks busy "0-15 0-15"
}
check "pins are released when the monitor dies" pins_end_with_monitor

finish
