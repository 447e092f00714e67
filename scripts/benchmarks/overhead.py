"""What Assay itself costs: time per trial beside xargs, an executor's memory, and a resume."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SLOTS = "2"
STORED_TRIALS = 10_000


def seconds(command: list[str], feed: str = "") -> float:
    os.sync()  # So that one contender's writes are not flushed on the other's time.
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    subprocess.run(command, input=feed, text=True, stdout=quiet, stderr=quiet, check=True)
    return time.perf_counter() - start


def sweep(assay: Path, folder: Path, trials: int, *command: str) -> list[str]:
    options = ["--dir", str(folder), "--trials", str(trials), "--parallel", SLOTS]
    return [str(assay), "run", *options, "--minimize", "loss", "-p", "x=float(0,1)", "--", *command]


def ratios_to_xargs(assay: Path, scratch: Path, trials: int, rounds: int) -> list[float]:
    words = "".join(f"loss={index / trials}\n" for index in range(trials))
    ratios = []
    for turn in range(rounds):
        theirs = seconds(["xargs", f"-P{SLOTS}", "-n1", "/bin/echo"], words)
        # Nothing is deleted between rounds: ext4 is slow to reuse inodes that were just freed.
        ours = seconds(sweep(assay, scratch / f"rate-{turn}", trials, "/bin/echo", "loss={x}"))
        print(f"  xargs {trials / theirs:.0f}/s, Assay {trials / ours:.0f}/s", file=sys.stderr)
        ratios.append(theirs / ours)
    return ratios


def executor_peak_mib(assay: Path, scratch: Path) -> float:
    """Each trial floods its executor, and then prints the status of its guardian's parent."""
    script = (
        "seq -f 'step=%g loss={x}' 20000; head -c 20000000 /dev/zero | tr '\\0' x; echo;"
        " grep VmHWM /proc/$(cut -d ' ' -f 4 /proc/$PPID/stat)/status"
    )
    seconds(sweep(assay, scratch / "memory", 6, "sh", "-c", script))
    tails = (log.read_bytes()[-100:] for log in scratch.glob("memory/trials/*/output.log"))
    return max(int(re.findall(rb"VmHWM:\s*(\d+)", tail)[0]) for tail in tails) / 1024


def resume_seconds(assay: Path, scratch: Path, rounds: int) -> float:
    """The whole command that resumes a large study and runs one more trial."""
    folder = scratch / "resume"
    times = [
        seconds(sweep(assay, folder, STORED_TRIALS + more, "/bin/echo", "loss={x}"))
        for more in range(rounds + 1)
    ]
    assert json.loads((folder / "result.json").read_text())["finished"] == STORED_TRIALS + rounds
    return statistics.median(times[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds assay")
    parser.add_argument("--trials", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scratch", help="a folder on the disk to measure")
    options = parser.parse_args()
    assay = options.bin.resolve() / "assay"
    with tempfile.TemporaryDirectory(dir=options.scratch) as name:
        ratios = ratios_to_xargs(assay, Path(name), options.trials, options.rounds)
        memory = executor_peak_mib(assay, Path(name))
        resume = resume_seconds(assay, Path(name), options.rounds)
    ratio = statistics.median(ratios)
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    results = {
        f"rate: {ratio:.2f} times xargs -P{SLOTS} ({spread}); target 0.5": ratio >= 0.5,
        f"executor: {memory:.1f} MiB resident at its peak; target 15": memory < 15,
        f"resume of {STORED_TRIALS} trials: {resume:.2f} s; target 1": resume < 1,
    }
    for line, is_met in results.items():
        print(line if is_met else f"{line}: MISSED")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
