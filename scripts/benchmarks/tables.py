"""Tables of real training runs, which answer a study's proposals.

Each row answers once in a study. Real training gives a near copy of a configuration a new result,
and a table that repeated itself would punish local search.
"""

import csv
import gzip
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from contenders import Params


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
        self.seconds = np.array([float(row.get("seconds") or "nan") for row in rows])
        self._rows = rows

    def params(self, row: int) -> Params:
        return self.nearest_params(self._rows[row])

    def nearest_params(self, given: Params) -> Params:
        """The configuration in this task's space that is nearest to one from a sibling."""
        params: Params = {}
        for p in self.parameters:
            value = given[p["name"]]
            if p["type"] == "ordinal":
                value = p["values"][np.argmin(abs(np.array(p["values"]) - float(value)))]
            elif p["type"] != "categorical":
                value = min(max(float(value), p["low"]), p["high"])
            params[p["name"]] = round(value) if p["type"] == "int" else value
        return params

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

    def dealer(self) -> Callable[[Params], int]:
        """For one study, it gives the nearest row that the study has not had yet."""
        penalties = np.zeros(len(self.values))

        def deal(params: Params) -> int:
            for p in self.parameters:
                value = params[p["name"]]
                if not (value in p["values"] if "values" in p else p["low"] <= value <= p["high"]):
                    sys.exit(f"{p['name']} = {value!r} is outside the search space")
            row = int(
                np.argmin(((self.points - self._encode(params)) ** 2).sum(axis=1) + penalties)
            )
            penalties[row] = 1e6
            return row

        return deal

    def regret(self, found: float) -> float:
        best, median = np.nanmin(self.values), np.nanmedian(self.values)
        return float(np.clip((found - best) / (median - best), 0, 1))
