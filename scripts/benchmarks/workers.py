"""Four simulated workers run a study under each kind of budget. Each returns the best value."""

import heapq
import math
import sys
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from contenders import WORKERS, Optimizer, Params

MOST_TIMED_TRIALS = 200

# A run gives its value at each step, and says whether that is its last.
Run = Iterator[tuple[float, bool]]


def run_final(answer: Callable[[Params], float], optimizer: Optimizer, trials: int) -> float:
    found, started = math.inf, 0
    running: deque[tuple[int, float]] = deque()
    while True:
        while len(running) < WORKERS and started < trials and (asked := optimizer.ask()):
            running.append((asked[0], answer(asked[1])))
            started += 1
        if not running:
            return found
        trial, value = running.popleft()
        optimizer.tell(trial, value)
        found = float(np.fmin(found, value))


def run_timed(
    answer: Callable[[Params], tuple[float, float]], optimizer: Optimizer, budget: float
) -> float:
    """Trials end in order of time, and count if all the seconds spent until then fit the budget."""
    found, started, now, spent = math.inf, 0, 0.0, 0.0
    running: list[tuple[float, int, float, float]] = []
    while True:
        while len(running) < WORKERS and started < MOST_TIMED_TRIALS and (asked := optimizer.ask()):
            value, seconds = answer(asked[1])
            heapq.heappush(running, (now + seconds, asked[0], value, seconds))
            started += 1
        if not running or (spent := spent + len(running) * (running[0][0] - now)) > budget:
            return found
        now, trial, value, seconds = heapq.heappop(running)
        optimizer.tell(trial, value, seconds)
        found = float(np.fmin(found, value))


def run_curves(start: Callable[[Params], Run], optimizer: Optimizer, steps: int) -> float:
    found = math.inf
    running: deque[int] = deque()
    runs: dict[int, Run] = {}
    curves: dict[int, list[float]] = {}  # Only unfinished trials have one.
    for _ in range(steps):
        while len(running) < WORKERS and (asked := optimizer.ask()):
            trial, params = asked
            if trial not in runs:
                runs[trial], curves[trial] = start(params), []
            elif trial in running or trial not in curves:
                sys.exit(f"trial {trial} was handed out again, though it is not paused")
            running.append(trial)
        if not running:
            break
        trial = running.popleft()
        value, is_last = next(runs[trial])
        curves[trial].append(value)
        found = float(np.fmin(found, value))
        decision = "continue" if is_last else optimizer.report(trial, len(curves[trial]), value)
        if decision == "stop":
            del curves[trial]
        elif is_last or math.isnan(value):
            optimizer.tell(trial, float(np.min(curves.pop(trial))))
        elif decision == "continue":
            running.append(trial)
    return found
