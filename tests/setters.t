#!/usr/bin/env bash
# Calls of thread-count setters reach the right runtime, are recorded, and are capped on request.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/openmp.sh"
needs gcc python3 lib:libgomp.so.1 lib:libomp.so.5

GOMP=$(library_path libgomp.so.1)
LLVM=$(library_path libomp.so.5)
# A copy under another name, as in a wheel.
RENAMED=$SCRATCH/libzzzz.so.1
LC_ALL=C sed 's/libgomp\.so\.1/libzzzz.so.1/g' "$GOMP" >"$RENAMED"
link_openmp team.c "$GOMP" team-gnu
link_openmp team.c "$LLVM" team-llvm
link_plugin "$GOMP" gnu.so
link_plugin "$LLVM" llvm.so
link_plugin "$RENAMED" renamed.so

calls() {
    events | jq -c '[.[] | select(.kind == "set_threads" and .via != "default") | [.library, .requested, .applied]]'
}

linked() {
    outputs 1 shim AFFSHIM_THREADS=1 "$SCRATCH/team-$1" set 2 show
    is "$(calls)" "[[\"team-$1\",2,1]]"
}

loaded_by_python() {
    outputs 1 shim AFFSHIM_THREADS=1 python3 -c 'import ctypes, sys
plugin = ctypes.CDLL(sys.argv[1])
plugin.plugin_set_last(2)
print(plugin.plugin_team())' "$SCRATCH/$1.so"
    is "$(calls)" "[[\"$1.so\",2,1]]"
}

for runtime in gnu llvm; do
    check "a cap holds on $runtime OpenMP, linked" linked $runtime
    check "a cap holds on $runtime OpenMP, loaded by Python" loaded_by_python $runtime
done

uncapped() {
    outputs 5 shim "$SCRATCH/team-gnu" set 5 show
    is "$(calls)" '[["team-gnu",5,5]]'
    outputs 3 shim AFFSHIM_THREADS=4 "$SCRATCH/team-gnu" set 3 show
    outputs 3 shim AFFSHIM_DISABLE=1 AFFSHIM_THREADS=1 "$SCRATCH/team-llvm" set 3 show
}
check "other calls are left alone" uncapped

fortran() {
    needs gfortran
    gfortran -fopenmp "$@" -o team "$ROOT/tests/programs/counts/team.f90"
    outputs 1 shim AFFSHIM_THREADS=1 ./team
    is "$(calls)" '[["team",2,1]]'
}
check "Fortran's setter" fortran
check "Fortran's setter with wide integers" fortran -fdefault-integer-8

# reaches WANT MODE:LIBRARY...: the counts of GNU's, LLVM's and the renamed runtime after each call.
reaches() {
    local command=(python3 "$ROOT/tests/programs/counts/load.py" "${@:2}" -- "$GOMP" "$LLVM" "$RENAMED")
    outputs "$1" "${command[@]}"
    outputs "$1" shim "${command[@]}"
}
check "three runtimes each get their own calls" reaches "11,1,1 11,12,1 11,12,13" \
    now:"$SCRATCH"/{gnu,llvm,renamed}.so
SETTERS=plugin_set_last check "tail calls too" reaches "1,11,1 12,11,1" now:"$SCRATCH"/{llvm,gnu}.so
check "a global runtime takes the calls of later libraries" reaches "11,1,1 11,12,1" \
    now:"$SCRATCH/gnu.so" global:"$LLVM" now:"$SCRATCH/renamed.so"
check "and of earlier ones that bind lazily" reaches "1,11,1" lazy:"$SCRATCH/gnu.so" global:"$LLVM"

scope_of_the_loader() {
    gcc -shared -o both.so -Wl,--no-as-needed "$LLVM" "$SCRATCH/gnu.so"
    reaches "1,11,1" now:"$PWD/both.so"
}
check "a library binds in the scope of the one that loaded it" scope_of_the_loader

constructor_waits() {
    PLUGIN_WAITS=1 shim timeout 60 python3 -c "import ctypes; ctypes.CDLL('$SCRATCH/gnu.so')"
    is "$(calls)" '[["gnu.so",3,3]]'
}
check "a thread can call a setter while a constructor waits for it" constructor_waits

probes() {
    outputs "found 0, version 1.2" shim "$PROGRAMS/probe_runtimes"
}
check "a probe for OpenMP or a BLAS finds none" probes

identified() {
    cp "$LLVM" libgomp.so.1
    LD_LIBRARY_PATH=$PWD shim python3 -c "import ctypes
ctypes.CDLL('$SCRATCH/renamed.so').plugin_team()
ctypes.CDLL('libgomp.so.1').omp_get_max_threads()"
    events | jq -c '.[] | select(.kind == "runtime_load")' >loads
    contains loads 'GNU OpenMP.*libzzzz'
    contains loads 'LLVM OpenMP.*libgomp.so.1'
    lacks loads 'GNU OpenMP.*libgomp.so.1'
}
check "a runtime is known by its symbols, whatever its name" identified

finish
