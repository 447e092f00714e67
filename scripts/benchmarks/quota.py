"""How well a study spends a quota. It needs root, for Slurm's sandbox and for a cgroup."""

import contextlib
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import ROOT, Results, remark, usual_options

sys.path.append(str(ROOT / "tests/support"))
from clusters import SlurmSite
from hardware import GPU_CODE, give_gpus, limited_memory, memory_cgroup
from harness import PYTHON_PRELUDE, Project

# Most trials are small, and every tenth needs four times as much. They wait as a GPU's host does.
SMALL_TRIALS = """
x = int(sys.argv[1])
size = 4 if x % 10 == 9 else 1
held = take_gpu(150 * size) if "STAND_IN_GPUS" in os.environ else b"x" * (50 * size << 20)
time.sleep(4)
print("loss=1")
"""


def run_timed(project: Any, assay: Path) -> float:
    start = time.perf_counter()
    if project.spawn(assay, "run", "study.yaml").wait() != 0:
        sys.exit(project.log())
    return time.perf_counter() - start


def time_limits(results: Results, assay: Path, folder: Path) -> None:
    """Trials of 10 to 30 s that save nothing, in 8 jobs at a time of 2 minutes each."""
    project = Project(folder)
    with contextlib.closing(SlurmSite()) as site, contextlib.closing(project):
        site.usual_options = {}
        calls = site.count_calls(project, "squeue")
        keys = {"parameters": {"x": {"float": [10, 30]}}, "search": "random", "trials": 100}
        options = {"executors": 8, "time": "2m"}
        site.define(project, "sleep $1; echo loss=$1", options, grace=None, seed=1, **keys)
        minutes = run_timed(project, assay) / 60
        rate = calls() / minutes
        remark(f"{len(site.jobs(project, '--states=all'))} jobs in {minutes:.1f} minutes")
    usage = project.json("status")["usage"]
    results.at_most(3, "percent discarded", 100 * usage["discarded_seconds"] / usage["run_seconds"])
    results.at_most(12, "calls of squeue a minute", rate)


def seconds_for(assay: Path, folder: Path, key: str, share: object) -> float:
    project = Project(folder)
    project.write("train.py", PYTHON_PRELUDE + GPU_CODE + SMALL_TRIALS)
    project.define(
        command=[sys.executable, "train.py", "{x}"],
        parameters={"x": list(range(30))},
        resources={key: share},
        parallel=8,
    )
    if key == "gpus":
        give_gpus(project, "0")
    with contextlib.closing(project) if key == "gpus" else limited_memory(project, 500):
        seconds = run_timed(project, assay)
    if set(project.column("state")) != {"completed"}:
        sys.exit(f"a trial failed with {key}: {share}\n{project.log()}")
    remark(f"{key}: {share} took {seconds:.0f} s and {sum(project.column('attempts'))} attempts")
    return seconds


def gain_of_auto(key: str, whole: object) -> Callable[[Results, Path, Path], None]:
    def measure(results: Results, assay: Path, folder: Path) -> None:
        if key == "memory" and not memory_cgroup():
            sys.exit("no cgroup that limits memory can be made here")
        alone = seconds_for(assay, folder / "alone", key, whole)
        packed = seconds_for(assay, folder / "auto", key, "auto")
        results.at_least(2, f"times as many trials with {key}: auto", alone / packed)

    return measure


PARTS = {
    "time-limits": time_limits,
    "gpus": gain_of_auto("gpus", 1),
    "memory": gain_of_auto("memory", "400M"),
}


def main() -> int:
    parser = usual_options(__doc__)
    parser.add_argument("parts", nargs="*", help=f"only some of: {', '.join(PARTS)}")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part called {unknown.pop()}")
    results = Results()
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
            PARTS[part](results, options.assay, Path(folder))
    return results.status


if __name__ == "__main__":
    sys.exit(main())
