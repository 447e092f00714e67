"""Assay and its peers, behind one ask-and-tell interface. Lower values are better."""

import csv
import json
import math
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

WORKERS = 4

Params = dict[str, Any]
Space = list[dict[str, Any]]


def cube(axes: int, low: float = 0, high: float = 1) -> Space:
    return [
        {"name": f"x{axis}", "type": "float", "low": low, "high": high, "log": False}
        for axis in range(axes)
    ]


@dataclass
class Problem:
    """One study: its budget in trials, steps or seconds, and the hints that it is given."""

    parameters: Space
    seed: int
    trials: int | None = None
    total_steps: int = 0
    max_steps: int = 0
    seconds: float = 0
    guess: Params | None = None
    earlier: list[list[tuple[Params, float]]] = field(default_factory=list)
    first: list[Params] = field(default_factory=list)  # A peer runs these in place of the hints.


class Optimizer(Protocol):
    def ask(self) -> tuple[int, Params] | None: ...
    def report(self, trial: int, step: int, value: float) -> str: ...
    def tell(self, trial: int, value: float, seconds: float | None = None) -> None: ...
    def close(self) -> None: ...


class Assay:
    """Drives `assay ask-tell`. Settings that are not in `keys` keep the product's defaults."""

    def __init__(self, program: str, problem: Problem, keys: dict[str, Any]) -> None:
        study = {
            "parameters": {p["name"]: self._domain(p) for p in problem.parameters},
            "objective": {"minimize": "value", "use": "best"},
            "parallel": WORKERS,
            "seed": problem.seed,
            "trials": problem.trials,
            "total_steps": problem.total_steps or None,
            "total_time": f"{problem.seconds:.3f}s" if problem.seconds else None,
            "guess": problem.guess,
            "learn_from": [f"{number}.csv" for number in range(len(problem.earlier))] or None,
            **keys,
        }
        self._folder = tempfile.TemporaryDirectory()
        for number, results in enumerate(problem.earlier):
            with Path(self._folder.name, f"{number}.csv").open("w", newline="") as stream:
                rows = [[*params.values(), value] for params, value in results]
                csv.writer(stream).writerows([[*results[0][0], "value"], *rows])
        file = Path(self._folder.name) / "study.json"
        file.write_text(json.dumps(study))
        self._process = subprocess.Popen(
            [program, "ask-tell", file],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    @staticmethod
    def _domain(p: dict[str, Any]) -> Any:
        if "values" in p:
            return p["values"]
        return {p["type"]: [p["low"], p["high"]], "log": p["log"]}

    def _call(self, **request: Any) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        if "value" in request and not math.isfinite(request["value"]):
            request["value"] = None
        print(json.dumps(request), file=self._process.stdin, flush=True)
        reply: dict[str, Any] = json.loads(self._process.stdout.readline() or '{"error": "exited"}')
        if "error" in reply:
            sys.exit(f"assay ask-tell: {reply['error']} (after {request})")
        return reply

    def ask(self) -> tuple[int, Params] | None:
        reply = self._call(op="ask")
        return (reply["trial"], reply["params"]) if "trial" in reply else None

    def report(self, trial: int, step: int, value: float) -> str:
        return str(self._call(op="report", trial=trial, step=step, value=value)["decision"])

    def tell(self, trial: int, value: float, seconds: float | None = None) -> None:
        self._call(op="tell", trial=trial, value=value, seconds=seconds)

    def close(self) -> None:
        self._process.communicate()
        self._folder.cleanup()


def optuna_study(name: str, problem: Problem, **options: int) -> Any:
    """`random` or `optuna-SAMPLER`, optionally followed by `+asha`, `+median` or `+hyperband`."""
    import optuna

    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler, _, pruner = name.partition("+")
    seed = problem.seed
    samplers: dict[str, Callable[[], Any]] = {
        "random": lambda: optuna.samplers.RandomSampler(seed=seed),
        "optuna-tpe": lambda: optuna.samplers.TPESampler(
            seed=seed, multivariate=True, constant_liar=True, **options
        ),
        "optuna-gp": lambda: optuna.samplers.GPSampler(seed=seed, **options),
    }
    pruners: dict[str, Callable[[], Any]] = {
        "": optuna.pruners.NopPruner,
        "median": optuna.pruners.MedianPruner,
        "asha": lambda: optuna.pruners.SuccessiveHalvingPruner(1, reduction_factor=3),
        "hyperband": lambda: optuna.pruners.HyperbandPruner(1, problem.max_steps),
    }
    study = optuna.create_study(
        study_name=str(seed), sampler=samplers[sampler](), pruner=pruners[pruner]()
    )
    ordinals = {p["name"]: p["values"] for p in problem.parameters if p["type"] == "ordinal"}
    for params in problem.first:
        study.enqueue_trial(
            {k: ordinals[k].index(v) if k in ordinals else v for k, v in params.items()}
        )
    return study


class Optuna:
    """Drives a study of Optuna's, or one of Rustuna's, which has the same methods."""

    def __init__(self, parameters: Space, study: Any) -> None:
        self._study = study
        self._parameters = parameters
        self._trials: dict[int, Any] = {}

    def ask(self) -> tuple[int, Params]:
        trial = self._study.ask()
        self._trials[trial.number] = trial
        params = {}
        for p in self._parameters:
            name = p["name"]
            if p["type"] == "categorical":
                params[name] = trial.suggest_categorical(name, p["values"])
            elif p["type"] == "ordinal":
                params[name] = p["values"][trial.suggest_int(name, 0, len(p["values"]) - 1)]
            else:
                suggest = trial.suggest_int if p["type"] == "int" else trial.suggest_float
                params[name] = suggest(name, p["low"], p["high"], log=p["log"])
        return trial.number, params

    def report(self, trial: int, step: int, value: float) -> str:
        from optuna.trial import TrialState

        self._trials[trial].report(value, step)
        if not self._trials[trial].should_prune():
            return "continue"
        self._study.tell(trial, state=TrialState.PRUNED)
        return "stop"

    def tell(self, trial: int, value: float, seconds: float | None = None) -> None:
        self._study.tell(trial, value)

    def close(self) -> None:
        pass


def contender(name: str, problem: Problem, program: str) -> Optimizer:
    """`assay`, `assay-SEARCH` or Optuna's names, each with an optional `+RULE` for stopping.

    `assay+pause` is the default rule with pausing.
    """
    sampler, _, rule = name.partition("+")
    if not sampler.startswith("assay"):
        return Optuna(problem.parameters, optuna_study(name, problem))
    keys: dict[str, Any] = {"search": sampler.partition("-")[2] or "auto"}
    if problem.total_steps:
        choice = {"rule": "auto", "pause": True} if rule == "pause" else {"rule": rule or "auto"}
        keys["stopping"] = choice | {"max_steps": problem.max_steps}
    return Assay(program, problem, keys)
