#!/usr/bin/env bash
# make install as root. Each check waits for ldconfig twice.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/make.sh"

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
