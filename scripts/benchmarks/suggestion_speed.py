"""The time for one ask and one tell, beside Optuna's and Rustuna's. Needs both, and torch."""

import argparse
import statistics
import sys
import time
from typing import NamedTuple

import rustuna
from contenders import Assay, Optimizer, Optuna, Problem, cube, optuna_study

AXES = 8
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--assay", default="build/bin/assay", help="the program's path")
    options = parser.parse_args()
    missed = False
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
