"""Tables of real training runs, and the two ways in which an optimizer is run on one.

A proposal is answered by the table's nearest row, so every optimizer faces the same black box.
"""

import csv
import gzip
import math
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from contenders import WORKERS, Optimizer, Params

FULL_RUNS = 10


class Task:
    """One table, with values negated where needed so that lower is always better."""

    def __init__(self, folder: Path, space: dict[str, Any], file: str) -> None:
        with gzip.open(folder / file, "rt") as stream:
            rows = list(csv.DictReader(stream))
        self.family = space["family"]
        self.parameters = [dict(p) for p in space["parameters"]]
        for p in self.parameters:
            if p["type"] == "ordinal":
                present = {float(row[p["name"]]) for row in rows}
                p["values"] = [v for v in p["values"] if float(v) in present]
        sign = 1.0 if space["direction"] == "minimize" else -1.0
        self.values = sign * np.array([float(row["value"]) for row in rows])
        self.points = np.array([self._encode(row) for row in rows])
        self.max_steps = space["curve"]["max_points"] if space["curve"] else 0
        steps = [f"e{k}" for k in range(1, self.max_steps + 1)]
        self.curves = [[sign * float(r[s]) for s in steps if r[s]] or [math.nan] for r in rows]
        self.total_steps = round(FULL_RUNS * float(np.mean([len(c) for c in self.curves])))

    def _encode(self, params: Params) -> list[float]:
        point: list[float] = []
        for p in self.parameters:
            value = params[p["name"]]
            if p["type"] == "categorical":
                point += [float(value == option) for option in p["values"]]
                continue
            low, high = (p["low"], p["high"]) if "low" in p else (p["values"][0], p["values"][-1])
            scale = math.log if p.get("log") else float
            span = scale(high) - scale(low)
            point.append((scale(float(value)) - scale(low)) / span if span else 0.0)
        return point

    def nearest(self, params: Params) -> int:
        for p in self.parameters:
            value = params[p["name"]]
            if not (value in p["values"] if "values" in p else p["low"] <= value <= p["high"]):
                sys.exit(f"{p['name']} = {value!r} is outside the search space")
        return int(np.argmin(((self.points - self._encode(params)) ** 2).sum(axis=1)))

    def final_value(self, params: Params) -> float:
        return float(self.values[self.nearest(params)])

    def regret(self, found: float) -> float:
        best, median = np.nanmin(self.values), np.nanmedian(self.values)
        return float(np.clip((found - best) / (median - best), 0, 1))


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


def run_curves(task: Task, optimizer: Optimizer) -> float:
    found = math.inf
    running: deque[int] = deque()
    curves: dict[int, list[float]] = {}
    steps_done: dict[int, int] = {}  # unfinished trials only; a paused one goes on from here
    for _ in range(task.total_steps):
        while len(running) < WORKERS and (asked := optimizer.ask()):
            trial, params = asked
            if trial not in curves:
                curves[trial], steps_done[trial] = task.curves[task.nearest(params)], 0
            elif trial in running or trial not in steps_done:
                sys.exit(f"trial {trial} was handed out again, though it is not paused")
            running.append(trial)
        if not running:
            break
        trial = running.popleft()
        step = steps_done[trial] = steps_done[trial] + 1
        value = curves[trial][step - 1]
        found = float(np.fmin(found, value))
        last = step == len(curves[trial])
        decision = "continue" if last else optimizer.report(trial, step, value)
        if decision == "stop":
            del steps_done[trial]
        elif last or math.isnan(value):
            optimizer.tell(trial, float(np.min(curves[trial][:step])))
            del steps_done[trial]
        elif decision == "continue":
            running.append(trial)
    return found
