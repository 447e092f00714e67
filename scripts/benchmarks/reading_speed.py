"""How fast metrics are read, and in how much memory. Needs tensorboard, and 2 GB of disk."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

EVENTS = 100_000
GIGABYTE = 10**9


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(*command: str | Path) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def peak_mib(*command: str | Path) -> float:
    """Through GNU time, since a child of this process would start with this one's peak."""
    timed = ["time", "--format=%M", *command]
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(result.stderr.split()[-1]) / 1024


def write_events(path: Path) -> None:
    with path.open("wb") as file:
        writer = RecordWriter(file)
        for index in range(EVENTS):
            event = Event(wall_time=time.time(), step=index // 5)
            event.summary.value.add(tag=f"train/metric_{index % 5}", simple_value=random.random())
            writer.write(event.SerializeToString())


def repeat_to_gigabyte(path: Path, block: bytes, opening: bytes = b"") -> None:
    with path.open("wb") as file:
        file.write(opening)
        while file.tell() < GIGABYTE:
            file.write(block)


def ratio_to_tensorboard(assay: Path, events: Path, rounds: int) -> float:
    def load() -> None:
        assert sum(1 for _ in EventFileLoader(str(events)).Load()) == EVENTS

    ours = partial(run, assay, "metrics", events, "--json")
    return statistics.median(seconds_of(load) / seconds_of(ours) for _ in range(rounds))


def scanning_rate(assay: Path, log: Path, rounds: int) -> float:
    """In MB/s, over lines as a data loader prints them, with a metric in every 10 KB."""
    filler = "INFO 12:00:01 worker=3 loaded shard 42 of 1000 from /data (size: 512, lag 0.3s)\n"
    filler *= 10_000 // len(filler)
    with log.open("w") as file:
        for step in range(20_000):
            file.write(f"{filler}step={step} loss={random.random()}\n")
    check = partial(run, assay, "check", "--minimize", "loss", "--log", log, "--json", "--", "true")
    return log.stat().st_size / 1e6 / statistics.median(seconds_of(check) for _ in range(rounds))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assay", type=Path, default="build/bin/assay", help="the program's path")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    assay = options.assay.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        small, large = Path("small.tfevents"), Path("large")
        write_events(small)
        ratio = ratio_to_tensorboard(assay, small, options.rounds)
        rate = scanning_rate(assay, large, options.rounds)
        rows = "".join(f"{step},{random.random()},{random.random()}\n" for step in range(EVENTS))
        peaks = {}
        for kind, block, opening in (
            ("events", small.read_bytes(), b""),
            ("CSV", rows.encode(), b"step,loss,accuracy\n"),
        ):
            repeat_to_gigabyte(large, block, opening)
            peaks[kind] = peak_mib(assay, "metrics", large, "--jsonl")
    results = {
        f"event files: {ratio:.0f} times TensorBoard's loader; target 20": ratio >= 20,
        f"printed output: {rate:.0f} MB/s; target 200": rate >= 200,
        **{f"1 GB of {kind}: {peak:.0f} MiB; target 64": peak < 64 for kind, peak in peaks.items()},
    }
    for line, is_met in results.items():
        print(line if is_met else f"{line}: MISSED")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
