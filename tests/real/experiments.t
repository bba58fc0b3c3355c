#!/usr/bin/env bash
# scale on real work with a known fault, and tune on a real training loop.
source "$(dirname "$0")/../lib/tap.sh"

# marked WORD: the lines of scaling.c with that mark, as a JSON list of places.
marked() {
    grep -n "<- $1" "$ROOT/tests/programs/scaling.c" | jq -R '"scaling.c:" + split(":")[0]' | jq -sc .
}

scale() {
    needs two_cpus
    afftrace scale --json -- "$PROGRAMS/scaling" "$@" >result.json 2>/dev/null
}

blames_false_sharing() {
    scale counters 1
    json_is result.json '[.worth, .findings[0].id]' '[1,"poor-scaling"]'
    json_is result.json '[.findings[0].places[0].at]' "$(marked counters)"
    contains result.json 'likely false sharing'
}
check 'scale blames the line that shares a cache line, and asks for one CPU' blames_false_sharing

spares_the_twin() {
    scale counters 32
    json_holds result.json '.worth == 2 and all(.findings[]; .id != "poor-scaling")'
}
check 'and says neither of its padded twin' spares_the_twin

finds_the_serial_share() {
    scale serial 0.4
    json_holds result.json '.serial_share > 0.3 and .serial_share < 0.5'
    json_holds result.json "any(.findings[]; .id == \"serial\" and (.places[0].at | IN($(marked serial)[])))"
}
check 'scale finds a serial share and its line' finds_the_serial_share

reads_a_training_loop() {
    needs env:wheels
    afftrace tune --json --for 8s --max-trials 3 --only --vary WORKERS=0,2 -- \
        "$ENVS/wheels/bin/python" "$ROOT/tests/scenarios/training_loop.py" --workers '{WORKERS}' \
        >result.json 2>/dev/null
    json_is result.json '[.measure, (.trials[:2][] | .env.WORKERS, .figure > 0)]' '["rate","0",true,"2",true]'
    afftrace threads "$(jq -r '.trials[1].trace' result.json)" | contains - '2 training_loop.py workers'
}
check "tune --for judges a PyTorch loop's workers by its tqdm bar" reads_a_training_loop

finish
