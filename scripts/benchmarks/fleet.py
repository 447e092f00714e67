"""Many slots: how busy they are kept, and how soon each gets its next trial."""

import os
import statistics
import subprocess
import time

from measure import Bench, remark

SLEEPING = """
import os, time
def train(x):
    start = time.monotonic()
    time.sleep(0.1)
    return {"loss": x, "start": start, "end": time.monotonic(), "worker": os.getpid()}
"""


def slots(bench: Bench) -> None:
    """The share of time inside the function, from when all workers have started until one ends."""
    shares = []
    for _ in range(min(bench.rounds, 3)):
        study = bench.define(SLEEPING, parallel=64, trials=64 * 150)
        bench.run(study)
        runs = [trial["metrics"] for trial in bench.json("trials", study)]
        runs.sort(key=lambda run: run["start"])
        begin = max({run["worker"]: run["start"] for run in reversed(runs)}.values())
        end = min({run["worker"]: run["end"] for run in runs}.values())
        assert len({run["worker"] for run in runs}) == 64
        busy = sum(max(min(run["end"], end) - max(run["start"], begin), 0) for run in runs)
        shares.append(100 * busy / 64 / (end - begin))
    bench.at_least(97, "Percent of 64 slots busy", *shares)


def connections(bench: Bench, executors: int = 2000, trial_seconds: float = 10) -> None:
    study = bench.define(
        command="true",
        trials=6 * executors,
        parallel=executors,
        launcher="manual",
        network={"listen": "127.0.0.1"},
    )
    folder = study.parent / "runs/study"
    quiet = subprocess.DEVNULL
    with subprocess.Popen([bench.assay, "run", study], stdout=quiet, stderr=quiet) as driver:
        try:
            while not (folder / "driver.json").exists() and driver.poll() is None:
                time.sleep(0.05)
            crowd = [bench.assay.parent.with_name("tests") / "crowd", folder]
            waits = subprocess.check_output([*crowd, str(executors), str(trial_seconds)], text=True)
            _, _, usage = os.wait4(driver.pid, 0)
        finally:
            driver.kill()
    assert bench.json("status", study)["counts"]["completed"] == 6 * executors
    assert " is lost" not in (folder / "driver.log").read_text()
    share = (usage.ru_utime + usage.ru_stime) / (7 * trial_seconds)
    remark(f"the driver took {share:.0%} of a core, and {usage.ru_maxrss >> 10} MiB")
    slowest = statistics.quantiles(map(float, waits.split()), n=100)[98]
    bench.at_most(50, f"Milliseconds for 99% of assignments to {executors:,}", slowest)
