"""Scores optimizers on standard test functions: the median distance above the minimum.

standard_functions.py assay assay-tpe optuna-tpe random
"""

import argparse
import math
import random
import statistics
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from contenders import Params, Problem, contender, cube
from workers import run_final

TRIALS = 100
Point = Sequence[float]


def branin(x: Point) -> float:
    u, v = 15 * x[0] - 5, 15 * x[1]
    valley = v - 5.1 / (4 * math.pi**2) * u * u + 5 / math.pi * u - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(u) + 10 - 0.397887


def hartmann(x: Point) -> float:
    wells = (
        (1.0, (10, 3, 17, 3.5, 1.7, 8), (0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886)),
        (1.2, (0.05, 10, 17, 0.1, 8, 14), (0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991)),
        (3.0, (3, 3.5, 1.7, 10, 17, 8), (0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650)),
        (3.2, (17, 8, 0.05, 10, 0.1, 14), (0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381)),
    )
    return 3.32237 - sum(
        depth * math.exp(-sum(a * (u - p) ** 2 for a, u, p in zip(slopes, x, at, strict=True)))
        for depth, slopes, at in wells
    )


def rosenbrock(x: Point) -> float:
    pairs = pairwise(4 * u - 2 for u in x)
    return sum(100 * (v - u * u) ** 2 + (1 - u) ** 2 for u, v in pairs)


def ackley(x: Point) -> float:
    shifted = [15 * u - 5 for u in x]  # So that the minimum is not at the centre.
    radius = math.sqrt(statistics.fmean(u * u for u in shifted))
    ripple = statistics.fmean(math.cos(2 * math.pi * u) for u in shifted)
    return 20 + math.e - 20 * math.exp(-0.2 * radius) - math.exp(ripple)


class Case(NamedTuple):
    function: Callable[[Point], float]
    axes: int
    noise: float = 0


CASES = {
    "branin-2": Case(branin, 2),
    "hartmann-6": Case(hartmann, 6),
    "rosenbrock-4": Case(rosenbrock, 4),
    "ackley-10": Case(ackley, 10),
    "noisy branin": Case(branin, 2, 1),
    "noisy hartmann": Case(hartmann, 6, 0.1),
}


def gap_of(name: str, case: Case, seed: int, program: str) -> float:
    """The true value of the trial that looked best."""
    noise = random.Random(seed)
    truths = {}

    def answer(params: Params) -> float:
        truth = case.function(list(params.values()))
        seen = noise.gauss(truth, case.noise)
        truths[seen] = truth
        return seen

    optimizer = contender(name, Problem(cube(case.axes), seed, TRIALS), program)
    found = run_final(answer, optimizer, TRIALS)
    optimizer.close()
    return truths[found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("optimizers", nargs="+")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--assay", default="build/bin/assay", help="the program's path")
    options = parser.parse_args()
    print(" " * 14, *(f"{case:>14}" for case in CASES))
    for name in options.optimizers:
        gaps = (
            statistics.median(
                gap_of(name, case, seed, options.assay) for seed in range(options.seeds)
            )
            for case in CASES.values()
        )
        print(f"{name:14}", *(f"{gap:14.3g}" for gap in gaps), flush=True)


if __name__ == "__main__":
    main()
