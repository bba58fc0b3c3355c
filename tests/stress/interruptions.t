#!/usr/bin/env bash
# The monitor or the job is held up or killed. The job does not notice, and no call is lost.
source "$(dirname "$0")/stress.sh"

monitor_stopped() {
    steady_begin steady 2
    defer kill -CONT "$monitor"
    kill -STOP "$monitor"
    rounds_pass
    kill -CONT "$monitor"
    rounds_pass
    steady_end
}

busy_threads_float() {
    local task
    for task in "/proc/$job/task"/*; do
        [[ $task == */$job ]] || is "$(awk '/^Cpus_allowed_list/ { print $2 }' "$task/status")" "$CPUS" || return
    done
}

monitor_killed() {
    steady_begin floating 2
    kill -KILL "$monitor"
    rounds_pass
    wait_for busy_threads_float
    steady_end
    json_is report.json .complete false
}

monitor_starved() {
    steady_begin steady 4
    taskset -acp "$CPU0" "$monitor" >/dev/null
    chrt --idle --all-tasks --pid 0 "$monitor"
    rounds_pass
    steady_end
}

job_suspended() {
    steady_begin steady 2
    for _ in $(seq "$(size 20 2)"); do
        kill -STOP "$job"
        sleep "$(size 1 0.2)"
        kill -CONT "$job"
        wait_for rounds_reach $(($(stat -c %s rounds) + 5))
    done
    # As a batch system does it: the monitor too.
    kill -STOP "$job" "$monitor"
    sleep "$(size 5 0.2)"
    kill -CONT "$job" "$monitor"
    rounds_pass
    steady_end
}

check_both "the monitor is stopped" monitor_stopped
check_both "the monitor is killed" monitor_killed
check_both "the monitor is starved" monitor_starved
check_both "the job is suspended and resumed" job_suspended
finish
