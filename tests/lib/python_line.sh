# shellcheck shell=bash

# names_the_lines PYTHON FILE: a copy of tests/programs/python/lines.py gets the lines that it states.
names_the_lines() {
    cp -r "$ROOT/tests/programs/python/site-packages" .
    cp "$ROOT/tests/programs/python/lines.py" "$2"
    shim "$1" "$PWD/$2"
    awk -v file="$2" '/  # / { print $NF, file ":" NR }' "$2" >want
    afftrace events --json | jq -r 'select(.python and .kind != "cpu_query") | "\(.kind) \(.python)"' | diff want -
    # The framework's own thread has none of the user's code.
    events --kind set_affinity | json_is - 'map(select(.python == null)) | length' 1
}
