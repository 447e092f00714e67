"""The time for one ask and one tell, beside Optuna's and Rustuna's. Needs both, and torch."""

import argparse
import statistics
import sys
import time
from typing import NamedTuple

import rustuna
from contenders import Assay, Optimizer, Optuna, Problem, cube, optuna_study

AXES = 8
STEPS = 50
# Enough to include the kernel fits that Assay makes only now and then.
TIMED_TRIALS = 40


class Case(NamedTuple):
    method: str
    history: int
    targets: dict[str, int]  # How many times faster than each peer.


CASES = [
    *(Case("tpe", history, {"optuna": 20, "rustuna": 1}) for history in (100, 1000, 10_000)),
    *(Case("gp", history, {"optuna": 10}) for history in (100, 300)),
]


def start(who: str, case: Case, seed: int, program: str) -> Optimizer:
    """Each takes random trials for its history, and then turns to its model."""
    problem = Problem(cube(AXES), seed, case.history + TIMED_TRIALS)
    if who == "assay":
        search = {"method": case.method, "startup_trials": case.history}
        return Assay(program, problem, {"search": search})
    if who == "optuna":
        study = optuna_study(f"optuna-{case.method}", problem, n_startup_trials=case.history)
    else:
        sampler = rustuna.samplers.TPESampler(seed=seed, n_startup_trials=case.history)
        study = rustuna.create_study(sampler=sampler)
    return Optuna(problem.parameters, study)


def seconds_per_trial(optimizer: Optimizer, trials: int) -> float:
    began = time.perf_counter()
    for _ in range(trials):
        asked = optimizer.ask()
        assert asked
        optimizer.tell(asked[0], sum((x - 0.3) ** 2 for x in asked[1].values()))
    return (time.perf_counter() - began) / trials


def seconds_per_decision(program: str, rule: dict[str, object]) -> list[float]:
    """Of each ask and report, from the 200th trial with curves to the 240th."""
    optimizer = Assay(
        program, Problem(cube(AXES), 0, 200 + TIMED_TRIALS, 10**6), {"stopping": rule}
    )
    steps: dict[int, int] = {}
    times: list[float] = []
    last = time.perf_counter()

    def lap() -> None:
        nonlocal last
        now = time.perf_counter()
        if len(steps) >= 200:
            times.append(now - last)
        last = now

    while asked := optimizer.ask():
        lap()
        trial, level = asked[0], sum((x - 0.3) ** 2 for x in asked[1].values())
        for step in range(steps.get(trial, 0) + 1, STEPS):
            steps[trial] = step
            decision = optimizer.report(trial, step, level + 1 / step)
            lap()
            if decision != "continue":
                break
        else:
            optimizer.tell(trial, level)
    optimizer.close()
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--assay", default="build/bin/assay", help="the program's path")
    options = parser.parse_args()
    missed = False
    for pause in (False, True):
        laps = seconds_per_decision(
            options.assay, {"rule": "auto", "max_steps": STEPS, "pause": pause}
        )
        mean, most = 1000 * statistics.mean(laps), 1000 * max(laps)
        print(
            f"auto at 200 curves, pause={pause}: {mean:.2f} ms, and at most {most:.1f} ms",
            flush=True,
        )
    for case in CASES:
        times: dict[str, list[float]] = {who: [] for who in ("assay", *case.targets)}
        for seed in range(options.rounds):
            for who, own in times.items():
                optimizer = start(who, case, seed, options.assay)
                seconds_per_trial(optimizer, case.history)
                own.append(seconds_per_trial(optimizer, TIMED_TRIALS))
                optimizer.close()
        line = f"{case.method} at {case.history}: {1000 * statistics.median(times['assay']):.2f} ms"
        for peer, target in case.targets.items():
            pairs = zip(times[peer], times["assay"], strict=True)
            ratio = statistics.median(theirs / ours for theirs, ours in pairs)
            verdict = "" if ratio >= target else ": MISSED"
            line += f"; {ratio:.1f} times {peer} (target {target}{verdict})"
            missed |= ratio < target
        print(line, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
