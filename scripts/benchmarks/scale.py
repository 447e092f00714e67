"""Studies of 10,000 to 1,000,000 trials, each over 4 parameters."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from measure import Bench, peak_mib, remark, seconds

CODE = """
import os, time
def train(**x):
    if os.path.exists("resumed"):
        open("resumed", "w").write(repr(time.time()))
    return sum(x.values())
"""
CURVE_CODE = """
import os, time, assay
def train(**x):
    if os.path.exists("resumed"):
        open("resumed", "w").write(repr(time.time()))
    for step in range(1, 10):
        assay.report(loss=sum(x.values()) + 1 / step, step=step)
"""
PARAMETERS = {name: {"float": [0, 1]} for name in ("lr", "momentum", "dropout", "weight_decay")}
BYTES_PER_TRIAL = 5000  # Packed. A folder of its own takes four times that.


def resume(bench: Bench, study: Path, trials: int) -> tuple[float, float]:
    """The seconds until one more trial runs, and the driver's MiB."""
    mark = study.with_name("resumed")
    mark.touch()
    os.sync()
    start = time.time()
    memory = peak_mib([bench.assay, "run", study, "--trials", str(trials + 1)])
    remark(f"the resumed command took {time.time() - start:.2f} s in all")
    return float(mark.read_text()) - start, memory


def scale(bench: Bench) -> None:
    if shutil.disk_usage(bench.scratch).free < 2 * BYTES_PER_TRIAL * 10**6:
        sys.exit(f"a million trials need 10 GB free in {bench.scratch}. Name another --scratch")
    paces = []
    for trials in (10_000, 100_000, 1_000_000):
        keys = {"pack": True} if trials > 100_000 else {}
        study = bench.define(CODE, parameters=PARAMETERS, trials=trials, **keys)
        os.sync()
        start = time.perf_counter()
        memory = peak_mib([bench.assay, "run", study])
        paces.append((time.perf_counter() - start) / trials)
        assert bench.json("status", study)["counts"]["completed"] == trials
        status = seconds([bench.assay, "status", study])
        delay, memory_again = resume(bench, study, trials)
        remark(
            f"{trials:,} trials: {1e6 * paces[-1]:.0f} µs each, {memory:.0f} MiB, "
            f"status {status:.3f} s, resume {delay:.2f} s"
        )
    last = study.parent / "runs/study/trials/500000"
    subprocess.run([bench.assay, "metrics", last, "loss"], check=True, capture_output=True)
    bench.at_most(1.5, "Time a trial up to a million, times that at 10,000", max(paces) / paces[0])
    bench.at_most(1024, "The driver's MiB at a million", max(memory, memory_again))
    bench.at_most(0.2, "Seconds for status at a million", status)
    bench.at_most(10, "Seconds to resume at a million", delay)


def scale_of_auto(bench: Bench) -> None:
    """The model and the stopping rule both learn the whole study again when it resumes."""
    trials = 100_000
    study = bench.define(
        CURVE_CODE, parameters=PARAMETERS, trials=trials, search="auto", stopping="auto"
    )
    memory = peak_mib([bench.assay, "run", study])
    assert bench.json("status", study)["finished"] == trials
    delay, memory_again = resume(bench, study, trials)
    bench.at_most(1024, "The driver's MiB at 100,000 with auto", max(memory, memory_again))
    bench.at_most(10, "Seconds to resume at 100,000 with auto", delay)
