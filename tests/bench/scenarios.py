"""Each scenario broken, fixed by hand, as `afftrace suggest` advises, and under a setting."""

import os
import sys
import tempfile
import time
from pathlib import Path

from harness import BUILD, ENVS, ROOT, SHIM, Case, Variant, main

SCENARIOS = ROOT / "tests" / "scenarios"
AUTO = {"AFFSHIM_POLICY": "auto"}
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
PASSIVE_BY_HAND = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}


def scenario(name, environment, broken, fixed, setting, prefix=()):
    """The name starts with the script's."""
    command = [*prefix, ENVS / environment / "bin" / "python", SCENARIOS / name.split(",")[0]]
    title = " ".join(f"{key}={value}" for key, value in setting.items())
    traces = Path(os.environ["SCRATCH"]) / name
    suggested = [ROOT / "tests" / "bench" / "suggested", BUILD / "afftrace", traces]
    return Case(
        name,
        command,
        [
            Variant("fixed by hand", fixed),
            Variant("broken", broken, rounds=3),
            Variant("afftrace suggest", broken, suggested, target=1.10),
            Variant(title, SHIM | broken | setting, target=1.10),
        ],
    )


def scenarios():
    spawn = ["env", "START=spawn"]
    quota = [ROOT / "tests" / "lib" / "bin" / "with_quota", "1"]
    bound = {"OMP_PROC_BIND": "true"}
    loader = scenario("loader.py", "torch", bound, {}, AUTO)
    spread = SHIM | bound | {"AFFSHIM_POLICY": "spread"}
    loader.variants.append(Variant("AFFSHIM_POLICY=spread", spread, target=1.10))
    yield loader
    yield scenario("nested_pools.py, fork", "tensorflow", {}, ONE_BLAS_THREAD, AUTO)
    yield scenario("nested_pools.py, spawn", "tensorflow", {}, ONE_BLAS_THREAD, AUTO, spawn)
    if os.geteuid() == 0:
        yield scenario("invert.py, quota of 1", "tensorflow", {}, ONE_BLAS_THREAD, AUTO, quota)
    else:
        print("invert.py is left out: only root can set a quota", file=sys.stderr)
    yield scenario("matmul.py", "torch", {"OMP_NUM_THREADS": "1"}, {}, {"AFFSHIM_THREADS": "auto"})
    yield scenario(
        "two_runtimes.py", "tensorflow", {}, PASSIVE_BY_HAND, {"AFFSHIM_WAIT": "passive"}
    )


with tempfile.TemporaryDirectory() as scratch:
    # with_quota lists there the cgroups that it makes.
    os.environ["SCRATCH"] = scratch
    groups = Path(scratch) / "cgroups"
    groups.touch()
    try:
        main("scenarios", list(scenarios()), rounds=41)
    finally:
        for group in groups.read_text().splitlines():
            while (Path(group) / "cgroup.procs").read_text():
                time.sleep(0.1)
            Path(group).rmdir()
