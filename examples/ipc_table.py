"""Prints the table of docs/hddl.md: jaxrts and Aries on unified-planning's IPC 2020 instances.

    python examples/ipc_table.py [--planners jaxrts aries] [--only Transport Towers]

Each run is a new process, and jaxrts starts with an empty compilation cache. Limits and times are
of the CPU, so other work on the machine changes them little. It needs up-aries.
"""

import contextlib
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

import psutil
import tyro
import unified_planning
from aries_validation import validate
from unified_planning.io import PDDLReader

from jaxrts.htn.hddl.plans import HddlPlan, Step

INSTANCES = Path(unified_planning.__file__).parent / "test" / "hddl"
SECONDS, BYTES = 60, 8 << 30  # of CPU time and memory, for a planner and all that it starts
ARIES = """
import json, os, sys, psutil
from unified_planning.io import PDDLReader
from unified_planning.model.walkers import ExpressionQuantifiersRemover
from up_aries import Aries
planner = Aries()
planner.skip_checks = True
problem = PDDLReader().parse_problem(*sys.argv[1:])
remover = ExpressionQuantifiersRemover(problem.environment)  # Aries fails on a `forall`
for how in *problem.actions, *problem.methods:
    how.preconditions[:] = [remover.remove_quantifiers(c, problem) for c in how.preconditions]
result = planner.solve(problem, output_stream=open(os.devnull, "w"))
for server in psutil.Process().children():
    server.kill()
    server.wait()
flat = result.plan and result.plan.action_plan
steps = flat and (flat.timed_actions if hasattr(flat, "timed_actions") else flat.actions)
print(json.dumps({"status": result.status.name.lower(), "cost": flat and str(len(steps))}))
"""


def main(
    planners: tuple[Literal["jaxrts", "aries"], ...] = ("jaxrts", "aries"),
    only: tuple[str, ...] = (),
):
    for folder in sorted(INSTANCES.glob("2020-to-*")):
        name = folder.name.removeprefix("2020-to-")
        files = [str(folder / "domain.hddl"), str(folder / "instance.1.pb.hddl")]
        if not only or name in only:
            cells = [cell for planner in planners for cell in COLUMNS[planner](files)]
            print("|", " | ".join([name, *cells]), "|", flush=True)


def ours(files):
    """Cost, whether it is proved the least, CPU-seconds to a first plan and in all, validity."""
    result, seconds = timed(["-m", "jaxrts", "solve", *files, "--seconds", "inf", "--json"])
    if not result.get("solved"):
        return [result.get("verdict") or result["status"], "", "", f"{seconds:.1f}", ""]
    plan = HddlPlan([Step(**step) for step in result["decomposition"]], result["cost"])
    status, changes = validate(PDDLReader().parse_problem(*files), plan)
    return [
        str(result["cost"]),
        "yes" if result["exhausted"] else "no",
        f"{result['improvements'][0]['cpu_seconds']:.1f}",
        f"{seconds:.1f}",
        status + f" ({', '.join(changes)})" * bool(changes),
    ]


def aries(files):
    """The cost of its first plan, and CPU-seconds."""
    result, seconds = timed(["-c", ARIES, *files])
    return [result.get("cost") or result["status"], f"{seconds:.1f}"]


def timed(arguments):
    """What a Python process prints as JSON, or why it did not; and the CPU time of its family."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryDirectory() as cache:
        child = psutil.Popen(
            [sys.executable, *arguments],
            stdout=subprocess.PIPE,
            env=os.environ | {"JAX_COMPILATION_CACHE_DIR": cache},
        )
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                output = child.communicate(timeout=0.5)[0]
                seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
                return {"status": "error"} if child.returncode else json.loads(output), seconds
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [*child.children(recursive=True), child]
                seconds = sum(sum(process.cpu_times()[:4]) for process in family)
                if seconds > SECONDS or sum(p.memory_info().rss for p in family) > BYTES:
                    for process in family:
                        process.kill()
                    child.communicate()
                    return {"status": "timeout" if seconds > SECONDS else "memory"}, seconds


COLUMNS = {"jaxrts": ours, "aries": aries}


if __name__ == "__main__":
    tyro.cli(main)
