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


def serve_crowd(bench: Bench, executors: int, seconds: float, trials: int) -> tuple[float, float]:
    """The driver's seconds of CPU, and the milliseconds within which 99% of assignments came."""
    study = bench.define(
        command="true",
        trials=trials,
        parallel=executors,
        launcher="manual",
        network={"listen": "127.0.0.1"},
    )
    folder = study.parent / "runs/study"
    quiet = subprocess.DEVNULL
    os.sync()
    with subprocess.Popen([bench.assay, "run", study], stdout=quiet, stderr=quiet) as driver:
        try:
            while not (folder / "driver.json").exists() and driver.poll() is None:
                time.sleep(0.05)
            crowd = [bench.assay.parent.with_name("tests") / "crowd", folder]
            waits = subprocess.check_output([*crowd, str(executors), str(seconds)], text=True)
            _, _, usage = os.wait4(driver.pid, 0)
        finally:
            driver.kill()
    assert bench.json("status", study)["counts"]["completed"] == trials
    assert " is lost" not in (folder / "driver.log").read_text()
    return usage.ru_utime + usage.ru_stime, statistics.quantiles(map(float, waits.split()), n=100)[
        98
    ]


def connections(bench: Bench) -> None:
    cpu, slowest = serve_crowd(bench, 2000, 10, 6 * 2000)
    remark(f"the driver took {cpu / 70:.0%} of a core")
    bench.at_most(50, "Milliseconds for 99% of assignments to 2,000", slowest)


def ceiling(bench: Bench) -> None:
    """What a message costs with and without the world, and how far one driver goes."""
    start = time.perf_counter()
    words = subprocess.check_output(
        [bench.assay.parent.with_name("tests") / "simulator", "0", "1000"]
    ).split()
    remark(f"simulated: {1e6 * (time.perf_counter() - start) / int(words[-2]):.1f} µs a message")
    start, trials = time.perf_counter(), 30_000
    cpu, _ = serve_crowd(bench, 16, 0, trials)
    rate = trials / (time.perf_counter() - start)
    remark(f"trials of no length: {rate:.0f}/s, and {1e6 * cpu / trials:.0f} µs of CPU each")
    for executors in (4000, 8000):
        cpu, slowest = serve_crowd(bench, executors, 10, 3 * executors)
        remark(f"{executors} executors: {cpu / 40:.0%} of a core, 99% within {slowest:.0f} ms")
