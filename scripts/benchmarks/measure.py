"""What the benchmarks share: timing a command, its memory, and saying whether targets are met."""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
Command = Sequence[str | Path]


def usual_options(summary: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=summary)
    built = ROOT / "build/bin/assay"
    parser.add_argument("--assay", type=lambda name: Path(name).resolve(), default=built)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scratch", help="a folder on the disk to measure")
    return parser


def seconds(command: Command, feed: str = "") -> float:
    os.sync()  # So that one contender's writes are not flushed on the other's time.
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    subprocess.run(command, input=feed, text=True, stdout=quiet, stderr=quiet, check=True)
    return time.perf_counter() - start


def peak_mib(command: Command) -> float:
    """Of the largest of its processes. A child of this one would start with this one's peak."""
    timed = ["time", "--format=%M", *command]
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(result.stderr.split()[-1]) / 1024


class Results:
    """Prints each figure as it comes. Of several rounds, the median counts."""

    def __init__(self) -> None:
        self.status = 0

    def at_least(self, target: float, what: str, *figures: float) -> None:
        self._show(what, figures, f"at least {target:g}", statistics.median(figures) >= target)

    def at_most(self, target: float, what: str, *figures: float) -> None:
        self._show(what, figures, f"at most {target:g}", statistics.median(figures) <= target)

    def _show(self, what: str, figures: Sequence[float], target: str, is_met: bool) -> None:
        spread = f" ({min(figures):.3g} to {max(figures):.3g})" if len(figures) > 1 else ""
        verdict = "" if is_met else ": MISSED"
        print(f"{what}: {statistics.median(figures):.3g}{spread}; {target}{verdict}", flush=True)
        self.status |= not is_met
