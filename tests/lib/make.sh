# shellcheck shell=bash disable=SC2034,SC2153
# "${make[@]}" runs a target without rebuilding what the suite is testing.
build=$(realpath --relative-to "$ROOT" "$BUILD")
make=(make -s -C "$ROOT" BUILD="$build" -o "$build/afftrace" -o "$build/libaffshim.so"
    --old-file="$build"/obj/{preload,program,sources}.stamp)
