"""How fast metrics are read, and in how much memory. Needs tensorboard, and 2 GB of disk."""

import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import Command, Results, peak_mib, seconds, usual_options
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

EVENTS = 100_000
GIGABYTE = 10**9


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
    def load() -> float:
        start = time.perf_counter()
        assert sum(1 for _ in EventFileLoader(str(events)).Load()) == EVENTS
        return time.perf_counter() - start

    ours: Command = [assay, "metrics", events, "--json"]
    return statistics.median(load() / seconds(ours) for _ in range(rounds))


def checking_rates(programs: list[Path], log: Path, rounds: int) -> list[float]:
    """In MB/s, for each of the programs. They take turns, so that all meet the same load."""
    check: Command = ["check", "--minimize", "loss", "--log", log, "--json", "--", "true"]
    times = [[seconds([program, *check]) for program in programs] for _ in range(rounds)]
    return [log.stat().st_size / 1e6 / statistics.median(own) for own in zip(*times, strict=True)]


def sparse_lines() -> Iterator[str]:
    """Lines as a data loader prints them, with a metric in every 10 KB."""
    filler = "INFO 12:00:01 worker=3 loaded shard 42 of 1000 from /data (size: 512, lag 0.3s)\n"
    filler *= 10_000 // len(filler)
    for step in range(20_000):
        yield f"{filler}step={step} loss={random.random()}\n"


def dense_lines() -> Iterator[str]:
    for step in range(200_000):
        yield f"10:00:00 INFO step {step} train loss: {random.random():.4f} lr: 0.001\n"


def lines_that_share_epochs() -> Iterator[str]:
    for step in range(200_000):
        place = f"epoch {step // 1000} step {step} [{step % 1000}/1000]"
        yield f"10:00:00 INFO {place} train loss: {random.random():.4f} lr: 0.001\n"


def lines_of_another_metric() -> Iterator[str]:
    for step in range(600_000):
        opening = f"2024-03-01 10:00:00,123 - INFO - epoch {step // 1000}"
        yield f"{opening} step {step} | train nll {random.random():.4f} | lr 0.001\n"
        if step % 1000 == 999:
            yield f"{opening} val loss {random.random():.4f}\n"


def lines_of_loguru() -> Iterator[str]:
    prefix = "2024-03-01 10:00:00.123 | INFO     | __main__:main:88 -"
    for step in range(2_000_000):
        yield f"{prefix} loaded shard {step} from the cache\n"
        if step % 1000 == 999:
            yield f"{prefix} epoch {step // 1000} val loss {random.random():.4f}\n"


def progress_bars() -> Iterator[str]:
    for epoch in range(300):
        for step in range(1000):
            bar = f"{step // 10:3}%|#####     | {step}/1000"
            yield f"\rEpoch {epoch}: {bar} [00:08<00:12, 4.25it/s, loss={random.random():.4f}]"
        yield "\n"


def table_rows() -> Iterator[str]:
    yield "epoch    step  train_nll    loss  time\n"
    for step in range(200_000):
        yield f"{step // 1000:5} {step:7} {random.random():10.4f} {random.random():7.4f}  12.5\n"


OUTPUTS = (
    sparse_lines,
    dense_lines,
    lines_that_share_epochs,
    lines_of_another_metric,
    lines_of_loguru,
    progress_bars,
    table_rows,
)


def main() -> int:
    parser = usual_options(__doc__)
    parser.add_argument("--other", type=os.path.abspath, help="another build to compare with")
    options = parser.parse_args()
    programs = [options.assay, *([Path(options.other)] if options.other else [])]
    assay, results = options.assay, Results()
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        os.chdir(folder)
        small, large = Path("small.tfevents"), Path("large")
        write_events(small)
        ratio = ratio_to_tensorboard(assay, small, options.rounds)
        results.at_least(20, "Event files, times TensorBoard's loader", ratio)
        for lines in OUTPUTS:
            large.write_text("".join(lines()))
            rate, *others = checking_rates(programs, large, options.rounds)
            ratios = [f"{rate / other:.2f} times the other build's" for other in others]
            print(f"MB/s of {lines.__name__}: {rate:.0f}", *ratios, sep=", ")
            if lines is sparse_lines:
                results.at_least(200, "MB/s of printed output", rate)
        rows = "".join(f"{step},{random.random()},{random.random()}\n" for step in range(EVENTS))
        for kind, block, opening in (
            ("events", small.read_bytes(), b""),
            ("CSV", rows.encode(), b"step,loss,accuracy\n"),
        ):
            repeat_to_gigabyte(large, block, opening)
            results.at_most(
                64, f"MiB for 1 GB of {kind}", peak_mib([assay, "metrics", large, "--jsonl"])
            )
    return results.status


if __name__ == "__main__":
    sys.exit(main())
