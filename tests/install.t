#!/usr/bin/env bash
# make install and make uninstall. tests/real/install.t runs the demo from each kind of install.
source "$(dirname "$0")/lib/tap.sh"

# Runs a target without rebuilding what the suite is testing.
build=$(realpath --relative-to "$ROOT" "$BUILD")
make=(make -s -C "$ROOT" BUILD="$build" -o "$build/afftrace" -o "$build/libaffshim.so")

stages_and_removes() {
    local file
    "${make[@]}" install DESTDIR="$PWD/it's here" PREFIX=/opt/affshim
    cd "it's here/opt/affshim"
    for file in lib/libaffshim.so share/man/man1/afftrace.1 share/man/man7/libaffshim.7 \
        share/bash-completion/completions/afftrace share/zsh/site-functions/_afftrace; do
        test -s "$file"
    done
    bin/afftrace --version | contains - "$(<"$ROOT/VERSION")"
    touch bin/other
    "${make[@]}" uninstall DESTDIR="${PWD%/opt/affshim}" PREFIX=/opt/affshim
    is "$(find . ! -type d)" ./bin/other
}
check 'DESTDIR and PREFIX are honoured, and uninstall removes just that' stages_and_removes

says_how_to_preload() {
    HOME=$PWD "${make[@]}" install 'PREFIX=~/local' >out
    contains out 'eval "\$\(afftrace env\)"'
    local/bin/afftrace env | contains - "$PWD/local/lib"
}
check "an install in a home folder says to use 'afftrace env'" says_how_to_preload

# Overlays keep the machine's own /usr and /etc as they are.
installs_for_the_system() {
    needs root namespaces
    mkdir layers
    unshare --mount bash -ec '
        mount -t tmpfs tmpfs layers
        for top in usr etc var; do
            mkdir -p layers/$top/{upper,work}
            mount -t overlay -o lowerdir=/$top,upperdir=layers/$top/upper,workdir=layers/$top/work overlay /$top
        done
        eval "$0"
        "$@" install
        LD_PRELOAD=libaffshim.so taskset -c "$CPU0" true
        "$@" uninstall
        { ldconfig -p; ls /etc/ld.so.conf.d; } >left' "$1" "${make[@]}"
    events | json_is - 'map(select(.kind == "set_affinity") | .applied)' "[\"$CPU0\"]"
    lacks left affshim
}
check 'after a system install, the bare LD_PRELOAD=libaffshim.so works' installs_for_the_system :
check 'also where the loader does not search /usr/local/lib, as on Red Hat' installs_for_the_system \
    'sed -i "\|^/usr/local/lib|d" /etc/ld.so.conf.d/*.conf'

finish
