"""Warm no-op trials beside Optuna and Ray Tune, and what `assay.report` costs a trial."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from overhead import SLOTS, seconds

# Trials in a round, and how many times as fast Assay is to be.
PEERS = {"optuna": (1000, 4), "ray": (400, 25)}
TRIALS = 10_000
REPORTS = 20_000

FUNCTIONS = f"""
import time
import assay

def nothing(x):
    return x

def reports(x):
    start = time.perf_counter()
    for step in range(1, {REPORTS} + 1):
        assay.report(step=step, loss=x / step)
    return {{"microseconds": (time.perf_counter() - start) / {REPORTS} * 1e6}}
"""


def sweep(assay: Path, folder: Path, function: str, *options: str) -> list[str]:
    script = folder.parent / "functions.py"
    script.write_text(FUNCTIONS)
    study = ["--dir", str(folder), "--function", f"{script}:{function}", "--minimize", "loss"]
    settings = ["--set", "search=random", "--set", f"python={sys.executable}"]
    return [str(assay), "run", *study, "-p", "x=float(0,1)", *settings, *options]


def own_rate(assay: Path, folder: Path) -> float:
    """Of the whole command, with its start-up and its final exports."""
    taken = seconds(sweep(assay, folder, "nothing", "--trials", str(TRIALS), "--parallel", SLOTS))
    assert json.loads((folder / "result.json").read_text())["counts"]["completed"] == TRIALS
    return TRIALS / taken


def peer_rate(name: str, folder: Path) -> float:
    folder.mkdir()
    os.sync()
    script = Path(__file__).with_name("warm_peers.py")
    command = [
        "unshare",
        "-rn",
        sys.executable,
        str(script),
        name,
        str(PEERS[name][0]),
        str(folder),
    ]
    return float(subprocess.check_output(command, text=True).split()[-1])


def report_microseconds(assay: Path, folder: Path) -> float:
    """In a loop that does nothing else, under ASHA with its first rung just beyond the end."""
    stopping = f"stopping={{rule: asha, min_steps: {REPORTS + 1}}}"
    seconds(sweep(assay, folder, "reports", "--trials", "9", "--set", stopping))
    trials = json.loads(subprocess.check_output([assay, "trials", folder, "--json"]))
    assert all(trial["steps"] == REPORTS for trial in trials)
    return float(statistics.median(trial["metrics"]["microseconds"] for trial in trials))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds assay")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scratch", help="a folder on the disk to measure")
    options = parser.parse_args()
    assay = options.bin.resolve() / "assay"
    ratios: dict[str, list[float]] = {name: [] for name in options.peers}
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        for turn in range(options.rounds):
            theirs = {name: peer_rate(name, Path(scratch, f"{name}-{turn}")) for name in ratios}
            ours = own_rate(assay, Path(scratch, f"assay-{turn}"))
            rates = {**theirs, "assay": ours}
            print(
                "  " + ", ".join(f"{who} {rate:.0f}/s" for who, rate in rates.items()),
                file=sys.stderr,
            )
            for name, rate in theirs.items():
                ratios[name].append(ours / rate)
        cost = report_microseconds(assay, Path(scratch, "reports"))
    results = {f"report: {cost:.1f} µs; target 20": cost < 20}
    for name, values in ratios.items():
        ratio, target = statistics.median(values), PEERS[name][1]
        spread = f"{min(values):.1f} to {max(values):.1f}"
        results[f"warm trials: {ratio:.1f} times {name} ({spread}); target {target}"] = (
            ratio >= target
        )
    for line, is_met in results.items():
        print(line if is_met else f"{line}: MISSED")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
