"""`auto` on jobs that it must not harm, on faults that it must cure, and on jobs with both."""

import os
import subprocess
import sys
from dataclasses import replace

from cgroups import cgroups_removed
from harness import BUILD, ENVS, ROOT, SHIM, Case, Variant, main

SCENARIOS = ROOT / "tests" / "scenarios"
PREFIXES = ROOT / "tests" / "lib" / "bin"
TOGETHER = ROOT / "tests" / "bench" / "together"
POOLS = BUILD / "tests" / "programs" / "pools"
MASKS = BUILD / "tests" / "programs" / "masks"
POLICY = {"AFFSHIM_POLICY": "auto"}
AUTO = SHIM | POLICY
AUTO_FOR_EACH = POLICY | {"PRELOAD": SHIM["LD_PRELOAD"]}
OPENBLAS = {"BLAS": str(ENVS / "tensorflow" / "lib" / "libopenblas.so.0")}
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
ONE_THREAD = ONE_BLAS_THREAD | {"OMP_NUM_THREADS": "1"}
PASSIVE = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}
CPUS = len(os.sched_getaffinity(0))
HALF_THE_CPUS = dict.fromkeys(ONE_THREAD, str(CPUS // 2))
FIRST, SECOND = sorted(os.sched_getaffinity(0))[:2]


def python(environment, script, *arguments):
    return [ENVS / environment / "bin" / "python", SCENARIOS / script, *arguments]


def compiled(name, *libraries):
    program = BUILD / "bench" / name
    program.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-O2", "-fopenmp", "-pthread", "-D_GNU_SOURCE"]
    source = SCENARIOS / "harms" / f"{name}.c"
    subprocess.run(["gcc", *flags, "-o", program, source, *libraries], check=True)
    return program


def harm(name, command, env=None, whole_run=False):
    variants = [
        Variant("recording", SHIM | (env or {})),
        Variant("auto", AUTO | (env or {}), target=1.03),
    ]
    return Case(f"harm: {name}", command, variants, whole_run, rounds_least=7, has_control=False)


def pools(words):
    return [POOLS, *words.split()]


def harms():
    yield harm("stale_team_size.c", [compiled("stale_team_size")], whole_run=True)
    yield harm("take_turns.c", [compiled("take_turns")])
    yield harm("bound_helper.c", [compiled("bound_helper")], {"OMP_PROC_BIND": "true"})
    yield harm("one_mutex.c", [compiled("one_mutex")])
    for how in ("atomic", "rwlock"):
        yield harm(f"one_counter.c {how}", [compiled("one_counter"), how])
    for how in ("threads", "processes"):
        yield harm(f"no_lock.c {how}", [compiled("no_lock"), how])
    yield harm("per_cpu_counter.c", [compiled("per_cpu_counter")])
    for how in ("manager", "executor"):
        yield harm(f"lone_worker.py {how}", python("tensorflow", "harms/lone_worker.py", how))
    yield harm("callers_in_turn.py", python("tensorflow", "harms/callers_in_turn.py"))
    children = harm("short_children.py", python("tensorflow", "harms/short_children.py"))
    setting = Variant("AFFSHIM_THREADS=auto", SHIM | {"AFFSHIM_THREADS": "auto"})
    yield replace(children, variants=[*children.variants, setting])
    long_call = "threads=2 [ gemm=300 ] join size=3000 gemm=1 elapsed"
    yield harm("a long call after crowded ones", pools(long_call), OPENBLAS)
    yield harm("tiny_calls.c", [compiled("tiny_calls", "-l:libopenblas.so.0")])
    niced = "threads=1 [ nice=5 busy=stop ] size=400 gemm=400 elapsed touch=stop"
    yield harm("BLAS beside a niced thread", pools(niced), OPENBLAS)
    niced = "threads=2 [ nice=19 busy=stop ] loop=100000 elapsed touch=stop"
    yield harm("OpenMP beside niced threads", pools(niced))


def cure(name, command, fix, broken=None, auto=AUTO, target=1.10, can_run_broken=CPUS <= 2):
    """Unfixed, most of these take many minutes on more CPUs."""
    broken = broken or {}
    variants = [
        Variant("fixed by hand", fix),
        *([Variant("broken", broken, rounds=1)] if can_run_broken else []),
        Variant("auto", broken | auto, target=target, allowance_s=0.2),
    ]
    return Case(f"cure: {name}", command, variants, rounds_least=5, has_control=False)


def openmp_jobs(name, size, target):
    loops = [TOGETHER, "at-once", *[f"echo | {POOLS.with_name('bench_barriers')} {size}"] * 2]
    return cure(name, loops, HALF_THE_CPUS, auto=AUTO_FOR_EACH, target=target, can_run_broken=False)


def cures():
    nested = ["env", f"TASKS={8 * CPUS}", *python("tensorflow", "nested_pools.py")]
    yield cure("nested_pools.py, fork", nested, ONE_THREAD)
    yield cure("nested_pools.py, spawn", ["env", "START=spawn", *nested], ONE_THREAD)
    batches = python("tensorflow", "batches.py")
    yield cure("batches.py", batches, ONE_THREAD)
    if CPUS > 2:
        yield cure("batches.py, two workers", ["env", "WORKERS=2", *batches], HALF_THE_CPUS)
    yield cure(
        "torch_pool.py", ["env", "STEPS=300", *python("wheels", "torch_pool.py")], ONE_THREAD
    )
    for name, environment in (("OpenBLAS", "tensorflow"), ("MKL", "torch")):
        callers = ["env", f"STEPS={16 * CPUS}", *python(environment, "slow/threads_blas.py")]
        yield cure(f"threads_blas.py, {name}", callers, ONE_THREAD)
    yield cure(
        "an OpenMP team calls OpenBLAS",
        pools("each=4000 elapsed"),
        OPENBLAS | ONE_BLAS_THREAD,
        OPENBLAS,
    )
    yield cure("two_runtimes.py", python("tensorflow", "two_runtimes.py"), PASSIVE)
    yield openmp_jobs("two OpenMP jobs", 65536, target=1.4)
    # One switch between threads takes as long as such a loop, so only smaller teams would cure it.
    yield openmp_jobs("two OpenMP jobs of 3 µs loops", 4096, target=None)
    products = ["env", f"BLAS={OPENBLAS['BLAS']}", TOGETHER, "at-once"]
    products += [f"{POOLS} gemm=2000 elapsed"] * 2
    yield cure("two OpenBLAS jobs", products, HALF_THE_CPUS, auto=AUTO_FOR_EACH)
    pinned = [
        TOGETHER,
        "at-once",
        *(f"{POOLS} pin={cpu} busy=3000 elapsed" for cpu in (FIRST, "$CPU")),
    ]
    apart, stacked = {"CPU": str(SECOND)}, {"CPU": str(FIRST)}
    yield cure("two jobs on one CPU", pinned, apart, stacked, AUTO_FOR_EACH)
    loader = ["env", "SAMPLES=120", *python("torch", "loader.py")]
    yield cure("loader.py", loader, {}, {"OMP_PROC_BIND": "true"})


def cures_as_root():
    quota = [PREFIXES / "with_quota", 1, "env", "STEPS=200"]
    yield cure("invert.py, quota of 1", [*quota, *python("tensorflow", "invert.py")], ONE_THREAD)
    onnx = [PREFIXES / "with_cpuset", FIRST, "sh", "-c", 'LD_PRELOAD=$PRELOAD exec "$@"', "-"]
    onnx += python("wheels", "slow/onnx_cpuset.py")
    yield cure("onnx_cpuset.py", onnx, {"FIXED": "1"}, auto=AUTO_FOR_EACH)
    cluster = [PREFIXES / "with_loopback", ENVS / "r" / "bin" / "Rscript", SCENARIOS / "cluster.R"]
    yield cure("cluster.R", cluster, ONE_THREAD)


def phases(name, fault, fix, healthy):
    """By hand, each phase is a run of its own, with the best setting."""
    by_hand = " ".join(f"{key}={value}" for key, value in fix.items())
    runs = [f"{by_hand} {POOLS} {fault} elapsed", f"{POOLS} {healthy} elapsed"] * 2
    variants = [
        Variant("best for each", OPENBLAS, [TOGETHER, "in-turn", *runs]),
        Variant("auto", OPENBLAS | AUTO, pools(f"{fault} {healthy} " * 2 + "elapsed"), target=1.15),
    ]
    return Case(f"phases: {name}", [], variants, rounds_least=5, has_control=False)


def cases():
    yield from harms()
    yield from cures()
    if os.geteuid() == 0:
        yield from cures_as_root()
    else:
        print("Some cures are left out: only root can make cgroups", file=sys.stderr)
    yield phases("callers, then one", f"threads={CPUS} [ gemm=2500 ] join", ONE_THREAD, "gemm=5000")
    yield phases("two runtimes, then one", "both=4000", PASSIVE, "loop=400000")


with cgroups_removed():
    main("steering", list(cases()), rounds=41)
