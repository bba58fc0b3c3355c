#!/usr/bin/env bash
# scripts/packages, against stand-ins for apt-get and dnf.
source "$(dirname "$0")/lib/tap.sh"

# set_up MANAGER: a system with only that manager, whose `install` makes the program `widget`.
set_up() {
    local tool
    mkdir -m 777 bin
    for tool in bash env dirname sort id chmod true; do ln -s "$(type -P "$tool")" bin; done
    printf '#!/bin/sh\n[ "$1" != -n ] || shift\nexec "$@"\n' >bin/sudo
    printf '#!/bin/sh\necho "$*" >>calls\n[ "$1" != install ] || { : >bin/widget; chmod +x bin/widget; }\n' >"bin/$1"
    chmod +x bin/sudo "bin/$1"
    cp "$ROOT/scripts/packages" .
    printf '%s\n' 'one bash present present' 'one widget widget-deb widget-rpm' 'two gadget other other' >packages.txt
}
packages=(env PATH=bin ./packages one)

installs_what_is_missing() {
    set_up "$1"
    "${packages[@]}" 2>said
    is "$(xargs <said)" "packages: missing: $2 packages: installing with $1"
    contains calls "^install .* $2$"
    lacks calls 'present|other'
    is "$("${packages[@]}" 2>&1)" ''
}
check 'apt: installs the missing package, and names it' installs_what_is_missing apt-get widget-deb
check 'dnf: installs the missing package, and names it' installs_what_is_missing dnf widget-rpm

goes_on_without_root() {
    set_up dnf
    rm bin/sudo
    as_user "${packages[@]}" 2>said
    contains said 'Root can add them with: dnf install widget-rpm$'
    test ! -e calls
}
check 'without root it says what to ask for, and succeeds' goes_on_without_root

asks_on_a_terminal() {
    needs script
    set_up apt-get
    echo n | script -qec "${packages[*]}" /dev/null | contains - 'Install now\?'
    test ! -e calls
    echo y | script -qec "${packages[*]}" /dev/null
    contains calls widget-deb
}
check 'on a terminal it asks first' asks_on_a_terminal

finish
