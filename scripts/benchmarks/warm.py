"""Python functions in warm workers, beside Optuna's journal store and Ray Tune."""

import os
import statistics
import subprocess
import time
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

from measure import Bench, remark
from peers import STEPS

NOTHING = "def train(x): return x"

# A later trial is always better, so every report is judged and none leads to a stop.
REPORTING = f"""
import os, assay
def train(x):
    trial = int(os.environ["ASSAY_TRIAL"])
    for step in range(1 if trial >= FIRST_WHOLE else {STEPS}, {STEPS} + 1):
        assay.report(step=step, loss=1 / step - trial)
"""

TIMING_REPORTS = """
import time, assay
def train(x):
    start = time.perf_counter()
    for step in range(1, 20001):
        assay.report(step=step, loss=x / step)
    return {"microseconds": (time.perf_counter() - start) / 20000 * 1e6}
"""


def rate(bench: Bench) -> None:
    trials = 10_000
    peers = {"optuna": (1000, 6)} | ({"ray": (400, 25)} if find_spec("ray") else {})
    ratios: dict[str, list[float]] = {name: [] for name in peers}
    for _ in range(bench.rounds):
        theirs = {name: bench.peer(name, amount) for name, (amount, _) in peers.items()}
        ours = trials / bench.run(bench.define(NOTHING, trials=trials))
        remark(", ".join(f"{who} {rate:.0f}/s" for who, rate in {**theirs, "Assay": ours}.items()))
        for name, rate in theirs.items():
            ratios[name].append(ours / rate)
    for name, (_, target) in peers.items():
        bench.at_least(target, f"Warm trials, times {name.title()}", *ratios[name])


def report_cost(bench: Bench) -> None:
    """In a loop that does nothing else, under ASHA with its first rung just beyond the end."""
    study = bench.define(
        TIMING_REPORTS, trials=9, parallel=1, stopping={"rule": "asha", "min_steps": 20001}
    )
    bench.run(study)
    costs = [trial["metrics"]["microseconds"] for trial in bench.json("trials", study)]
    bench.at_most(20, "Microseconds for assay.report", statistics.median(costs))


def study_with_history(bench: Bench, trials: int) -> Path:
    """Its last 1,000 trials have whole curves, and the others one report."""
    code = REPORTING.replace("FIRST_WHOLE", str(trials - 1000))
    study = bench.define(code, trials=trials, stopping={"rule": "median", "wait": False})
    bench.run(study)
    return study


def reports_a_second(bench: Bench, study: Path, trials: int, waits: bool) -> float:
    """From the first new result to the last, by the driver's log."""
    before = bench.json("status", study)
    bench.run(
        study, "--trials", before["finished"] + trials, f"--set=stopping.wait={str(waits).lower()}"
    )
    assert bench.json("status", study)["counts"]["completed"] == before["finished"] + trials
    log = (study.parent / "runs/study/driver.log").read_text().splitlines()
    ends = [line for line in log if " completed " in line][-trials:]
    first, last = (datetime.fromisoformat(line[:23]).timestamp() for line in (ends[0], ends[-1]))
    return STEPS * (trials - 2) / (last - first)


def reports(bench: Bench) -> None:
    small, large = study_with_history(bench, 1000), study_with_history(bench, 100_000)
    rates: dict[str, list[float]] = {"pipelined": [], "awaited": [], "large": []}
    for _ in range(bench.rounds):
        theirs = bench.peer("optuna-reports", 1000)
        pipelined = reports_a_second(bench, small, 500, waits=False)
        later = reports_a_second(bench, large, 500, waits=False)
        awaited = reports_a_second(bench, small, 50, waits=True)
        remark(
            f"Optuna {theirs:.0f}/s, Assay {pipelined:.0f}/s, "
            f"at 100,000 {later:.0f}/s, awaited {awaited:.0f}/s"
        )
        for name, ratio in zip(
            rates, (pipelined / theirs, awaited / theirs, later / pipelined), strict=True
        ):
            rates[name].append(ratio)
    bench.at_least(100, "Pipelined reports, times Optuna", *rates["pipelined"])
    bench.at_least(3, "Awaited reports, times Optuna", *rates["awaited"])
    # No slower, to within the spread of two runs of the same study.
    bench.at_least(0.9, "Reports at 100,000 trials, times those at 1,000", *rates["large"])


def seconds_to_first_trial(bench: Bench, study: Path) -> float:
    os.sync()
    start = time.time()
    subprocess.run([bench.assay, "run", study], capture_output=True, check=True)
    return float(bench.json("best", study)["value"] - start)


def launch(bench: Bench) -> None:
    """From starting the program until its first trial's code runs."""
    ratios: dict[str, list[float]] = {"a function": [], "a program": []}
    for _ in range(3 * bench.rounds):
        theirs = bench.peer("optuna-launch", 1)
        function = bench.define("import time\ndef train(x): return time.time()", trials=1)
        program = bench.define(command="date +loss=%s.%N", trials=1)
        ours = [seconds_to_first_trial(bench, study) for study in (function, program)]
        remark(f"Optuna {theirs:.3f} s, a function {ours[0]:.3f} s, a program {ours[1]:.3f} s")
        for rounds, seconds in zip(ratios.values(), ours, strict=True):
            rounds.append(theirs / seconds)
    for what, rounds in ratios.items():
        bench.at_least(5, f"Launch to {what}, times sooner than Optuna", *rounds)
