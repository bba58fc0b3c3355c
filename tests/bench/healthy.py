"""What the policies cost work that has nothing wrong with it."""

import shutil
import sys

from harness import BUILD, ENVS, ROOT, SHIM, Case, Variant, main

FOLDER = ROOT / "tests" / "scenarios" / "healthy"


def workloads():
    """The commands, by name, for jobs that take turns."""
    commands = {"fine-grained OpenMP": [BUILD / "tests" / "programs" / "bench_barriers"]}
    for line in (FOLDER / "workloads.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        name, need, steps = line.split()
        python = [ENVS / need[4:] / "bin" / "python"] if need.startswith("env:") else []
        if python or shutil.which(need):
            commands[name] = ["env", f"STEPS={steps}", *python, FOLDER / name]
        else:
            print(f"{name} is left out: it needs {need}", file=sys.stderr)
    return commands


def under_policies(name, command):
    policies = [
        Variant(policy, SHIM | {"AFFSHIM_POLICY": policy}, target=1.03)
        for policy in ("auto", "spread")
    ]
    return Case(name, command, [Variant("bare"), *policies], in_turns=True)


if __name__ == "__main__":
    main("healthy", [under_policies(*workload) for workload in workloads().items()])
