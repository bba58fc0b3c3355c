"""What recording costs a program, beside strace, uftrace and likwid-pin."""

import os

from harness import BUILD, SHIM, Case, Variant, main
from healthy import workloads

PROGRAMS = BUILD / "tests" / "programs"
WORKLOADS = workloads()
TRACED_CALLS = "sched_setaffinity,clone,clone3,fork,vfork,execve"
CPUS = ",".join(str(cpu) for cpu in sorted(os.sched_getaffinity(0)))

STRACE = ["strace", "-f", "--seccomp-bpf", "-qq", "-o", "strace.out", "-e", f"trace={TRACED_CALLS}"]
RIVALS = [
    Variant(prefix[0], prefix=prefix, rounds=5, may_fail=True)
    for prefix in (
        STRACE,
        ["uftrace", "record", "--force", "--no-event"],
        ["likwid-pin", "-q", "-c", CPUS],
    )
]
EMPTY_PRELOAD = Variant("empty preload", {"LD_PRELOAD": str(PROGRAMS / "libempty.so")})
LEAST = Variant("least recorder", {"LD_PRELOAD": str(PROGRAMS / "libleast.so")})


def variants(*others, **target):
    # AFFSHIM_TRACE makes even the shortest job record and keep its trace.
    shim = Variant("affshim", SHIM | {"AFFSHIM_TRACE": "."}, **target)
    return [Variant("bare"), shim, *others, *RIVALS]


def call(name, work, count, *others, batches=1, **target):
    command = [PROGRAMS / "bench_calls", work, count, batches]
    # A few quick rounds would all see the machine in one state.
    return Case(name, command, variants(*others, **target), rounds_least=60)


def workload(name, file):
    return Case(name, WORKLOADS[file], variants(target=1.01), in_turns=True)


CASES = [
    call("sched_setaffinity", "affinity", 100_000, target=1.30),
    call("thread create and join", "thread", 1_000, LEAST, target=1.05),
    call("fork and wait", "fork", 300, EMPTY_PRELOAD, LEAST, target=1.15),
    call("fork, exec and wait", "exec", 100, EMPTY_PRELOAD, LEAST, target=1.20),
    # Only the fastest of many batches resolves nanoseconds. This hook has no rare cost to miss.
    call("futex through syscall()", "futex", 1_000, batches=200, target_extra_s=5e-9),
    Case(
        "starting a job",
        ["/bin/true"],
        variants(EMPTY_PRELOAD, target_extra_s=3e-3),
        whole_run=True,
    ),
    workload("PyTorch training", "torch_training.py"),
    workload("TensorFlow", "tensorflow_training.py"),
    workload("make -j", "make_jobs.sh"),
]

if __name__ == "__main__":
    main("cost", CASES)
