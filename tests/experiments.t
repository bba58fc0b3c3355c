#!/usr/bin/env bash
# tune and scale, on scripts that print the figures which they are to be judged by.
# shellcheck disable=SC2016 # the commands' own shells expand these
source "$(dirname "$0")/lib/tap.sh"

# tune_x VALUES SCRIPT [FLAG...]: varies X for a script that prints "took=FIGURE".
tune_x() {
    afftrace tune --only --vary "X=$1" --time 'took=(\S+)' "${@:3}" -- sh -c "$2"
}

all_are_gone() {
    local pid
    [[ -s pids ]]
    while read -r pid; do is_gone "$pid" || fail "$pid lives on"; done <pids
}

names_the_winner() {
    AFFSHIM_ALWAYS_ON=1 tune_x '3, 1,2' 'echo "took=${X:-4}"; echo noise >&2' --json >result.json 2>errors
    json_is result.json '[.schema, .best.env, .best.speedup, .best.needs_shim]' '[1,{"X":"1"},4,false]'
    json_holds result.json '.best.low < 4 and .best.high > 4 and (.trials | length) <= 25'
    head -1 errors | contains - 'many times, with all its side effects'
    contains errors '^trial 2 +3.00 s +X=3$'
    local first last
    read -r first last < <(jq -r '"\(.trials[0].trace) \(.trials[-1].trace)"' result.json)
    contains "$first/output.txt" '^noise$'
    afftrace diff "$first" "$last" >/dev/null
}
check 'tune names the winner, and keeps traces that diff opens' names_the_winner

prints_lines_for_a_shell() {
    afftrace tune --only --vary "{N}=2,1" --vary "WORD=it's\\, ok" --time 'took=(\S+)' -- \
        sh -c ': "${WORD:?}"; echo "took=$1"' - '{N}' >report 2>errors
    contains errors 'gets the first values'
    contains report '^WINNER .* 2.00x as fast \(1.[0-9]+ to 2.[0-9]+\)$'
    contains report "^sh -c .* - 1$"
    eval "$(grep '^export ' report)"
    is "$N $WORD" "1 it's, ok"
}
check 'a placeholder is filled in, and the export lines keep any text' prints_lines_for_a_shell

has_no_winner_among_equals() {
    tune_x 1,2 'echo took=1' --json 2>/dev/null | json_is - .best null
    tune_x 1,2 'echo took=1' 2>/dev/null | contains - '^NO WINNER +nothing that was tried beats'
}
check 'equal candidates give no winner' has_no_winner_among_equals

takes_candidates_from_the_runtime() {
    needs two_cpus
    OMP_NUM_THREADS=1 afftrace tune --json --time 'took=(\S+)' -- \
        sh -c '"$0" serial 1 >/dev/null & sleep 0.05; echo "took=$((3 - OMP_NUM_THREADS))"' \
        "$PROGRAMS/scaling" 2>/dev/null | json_is - .best.env '{"OMP_NUM_THREADS":"2"}'
}
check "candidates come from the runtimes in use" takes_candidates_from_the_runtime

lists_losers() {
    tune_x crash,hang,mute,fast 'case $X in
        crash) echo "bad pointer"; kill -SEGV $$ ;;
        hang) echo $$ >pids; exec sleep 100 ;;
        mute) ;;
        fast) echo took=1 ;;
        *) echo took=2 ;;
        esac' >report 2>/dev/null
    contains report '^trial 2 +X=crash failed: was killed by signal 11 .*"bad pointer"$'
    contains report '^trial 4 +X=hang stopped after .*: far behind or hung$'
    contains report '^trial 5 +X=mute printed no figure'
    contains report '^export X=fast$'
    all_are_gone
}
check 'a candidate that crashes or hangs loses, and is listed' lists_losers

loses_by_falling_silent() {
    tune_x stuck '[ "$X" ] && { echo took=1; exec sleep 100; }; while :; do echo took=2; sleep 0.05; done' \
        --for 900ms --max-trials 3 --json 2>/dev/null | json_is - '[.trials[:2][].outcome]' '["ok","stopped"]'
}
check 'under --for, a candidate that starts fast and then hangs loses' loses_by_falling_silent

notices_an_unrepeatable_command() {
    exits 2 tune_x 1,2,3 'mkdir results && echo took=1' >report 2>/dev/null
    contains report '^3 trials .* the unchanged command failed when'
    contains report '^trial 3 +the unchanged command failed: .*"mkdir: '
}
check 'a command that runs only once ends the search' notices_an_unrepeatable_command

reports_a_failing_command() {
    local command
    for command in tune scale; do
        exits 2 afftrace "$command" --json -- sh -c 'echo run >>runs; echo "no such model" >&2; exit 3' \
            >out 2>errors
        contains errors 'exited with status 3'
        contains errors '^  no such model$'
        is "$(cat out)" ''
        exits 2 afftrace "$command" -- ./missing 2>errors
        contains errors 'cannot run ./missing: No such file'
    done
    outputs 'run run' cat runs
}
check 'a command that fails is reported with its output, and nothing is searched' reports_a_failing_command

names_a_pattern_that_never_matches() {
    exits 2 afftrace tune --rate '(\d+) img/s' -- printf 'loading\n\r10%%\r\033[1m20%%\033[0m\n' 2>errors
    contains errors "--rate '\(.d\+\) img/s' never matched"
    outputs 'loading 20%' grep '^  ' errors
    exits 2 afftrace scale --for 50ms -- sleep 100 2>errors
    contains errors 'no tqdm bar to judge by; give --rate or --time'
    exits 2 afftrace tune --max-time 100ms -- sleep 100 2>errors
    contains errors 'longer than --max-time allows .* --for'
    exits 2 afftrace tune --max-time 100ms --time 'took (.*)' -- sh -c 'trap "" TERM; sleep 100' 2>errors
    contains errors "--time 'took \(\.\*\)' never matched"
}
check 'a pattern that never matches is named, with the last lines' names_a_pattern_that_never_matches

refuses_bad_flags() {
    local flags message
    while IFS='|' read -r flags message; do
        # shellcheck disable=SC2086 # several words
        exits 2 afftrace tune $flags -- touch ran 2>errors
        contains errors "$message"
    done <<'ROWS'
--vary WORKERS|a name and its values
--vary A=1 --vary A=2|given already
--rate it/s|needs a group
--rate (a) --time (b)|give one of them
--for 0|more than 0
--for 2m --max-time 1m|must exceed --for
--max-trials none|takes a number
--only|needs a --vary
--trace /proc/x|cannot keep the trials
ROWS
    AFFSHIM_DISABLE=1 exits 2 afftrace scale -- touch ran 2>errors
    contains errors 'AFFSHIM_DISABLE is set'
    outputs errors ls
}
check 'bad flags are refused before anything runs' refuses_bad_flags

judges_by_a_bar() {
    # sed holds its output back from a pipe. The first figure is the warm-up.
    afftrace tune --json --only --vary 'RATE=2.00s/it,4.00it/s' --for 150ms --max-trials 7 -- sh -c '
        { for rate in 9.00s/it {RATE} {RATE}; do printf "\r1/9 [00:01<00:08, %s]" $rate; done
          echo; sleep 100; } | sed ""' 2>/dev/null |
        json_is - '[.measure, .best.env.RATE, .best.figure, .best.speedup]' '["rate","4.00it/s",4,8]'
}
check '--for reads a tqdm bar in either unit, through buffered output' judges_by_a_bar

gives_every_trial_the_input() {
    seq 100000 >numbers
    tune_x 1 'cksum >>sums; echo took=1' <numbers &>/dev/null
    seq 100000 | tune_x 1 'cksum >>sums; echo took=1' &>/dev/null
    outputs "$(cksum <numbers)" sort -u sums
    (($(wc -l <sums) >= 4))
    mkfifo silent
    tune_x 1 'echo took=1' <>silent &>/dev/null
    tune_x 1 'read -r line; echo "took=$line"' < <(yes 1) &>/dev/null
}
check 'every trial gets the same input, from a file or a pipe that may never end' gives_every_trial_the_input

ends_daemons() {
    tune_x 1 '(setsid env -i sleep 100 & echo $! >>pids); echo took=1' --max-trials 2 2>/dev/null |
        contains - 'outlived the command were ended'
    all_are_gone
}
check 'no process outlives its trial, though it detaches' ends_daemons

# Starts a search whose third trial never ends, nor minds SIGTERM if $1 says so.
start_endless() {
    afftrace tune --json --only --vary X=1,2 --for 100s --time 'took=(\S+)' -- sh -c "$1"'
        echo took=${X:-2}; [ "$X" != 2 ] || { setsid sleep 100 & echo $! >pids; wait; }' \
        >result.json 2>/dev/null &
    wait_for test -s pids
}

gives_the_result_so_far() {
    start_endless ''
    kill -INT $!
    exits 130 wait $!
    json_is result.json '[.interrupted, .best, .candidates[0].env.X, .candidates[0].speedup]' '[true,null,"1",2]'
    all_are_gone
}
check 'Ctrl-C gives the result so far' gives_the_result_so_far

leaves_nothing_when_killed() {
    start_endless 'trap "" TERM'
    kill -KILL $!
    wait_for all_are_gone
}
check 'a trial that ignores SIGTERM ends even if afftrace is killed' leaves_nothing_when_killed

scales() {
    needs two_cpus
    OPENBLAS_NUM_THREADS=64 afftrace scale --json --time 'took=(\S+)' -- sh -c '
        echo "$OMP_NUM_THREADS $OPENBLAS_NUM_THREADS $(taskset -cp $$ | cut -d : -f 2)" >>seen
        echo "took=$((1 + 6 / OMP_NUM_THREADS))"' >result.json 2>/dev/null
    outputs "1 1 $CPU0 2 2 $CPU0,$CPU1" sort -u seen
    json_is result.json '[.schema, .worth, .serial_share, (.points[] | .cpus, .speedup)]' '[1,2,0.14,1,1,2,1.75]'
    json_holds result.json 'all(.points[]; .seconds > 0 and .cpu_s >= 0)'
}
check 'scale sizes masks and pools, and fits the serial share' scales

notices_a_neighbour() {
    needs two_cpus
    taskset -c "$CPU1" sh -c 'while :; do :; done' &
    afftrace scale -- sh -c 'for _ in 1 2; do timeout 0.25 sha1sum /dev/zero & done; wait' >report 2>/dev/null
    tr -s ' \n' ' ' <report | contains - 'hypervisor took [0-9]+% of the time on 2 CPUs'
    lacks report 'serial share'
}
check 'scale says when others took the CPUs' notices_a_neighbour

scales_a_placeholder() {
    needs two_cpus
    afftrace scale --json --time 'took=(\S+)' -- sh -c 'echo "took=$((2 / $0))$OMP_NUM_THREADS"' '{CPUS}' \
        2>/dev/null | json_is - '[.points[].figure, (.request | split(" ") | last)]' '[2,1,"2"]'
}
check '{CPUS} becomes the number, and the answer is the command' scales_a_placeholder

long_trial_leaves_nothing() {
    afftrace tune --only --vary A=1 --max-trials 1 -- sh -c 'sleep 1.7; sleep 0; sleep 0.1' >report 2>/dev/null
    contains report "^Each trial's trace"
    lacks report outlived
}
check "a long trial's monitor is not taken for a process that it left behind" long_trial_leaves_nothing

speaks_the_launchers_language() {
    needs two_cpus
    SLURM_JOB_ID=1 afftrace scale --html page.html --time 'took=(\S+)' -- sh -c 'echo took=1' '<b>' >report 2>/dev/null
    contains report '^One CPU is enough'
    contains report '^  sbatch --cpus-per-task=1$'
    contains report '^ +2 CPUs +#+\.+ 1.00x$'
    contains page.html '<h1>One CPU is enough'
    lacks page.html '<b>&#39;|&#39;<b>'
    taskset -c "$CPU0" afftrace scale --json -- true 2>/dev/null | json_is - '[.worth, (.points | length)]' '[null,1]'
}
check "scale answers in the launcher's flag, with a plot and a page" speaks_the_launchers_language

finish
