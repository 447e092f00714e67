"""Tunes real models on scikit-learn's digits, with the steps of 10 full runs for each optimizer.

    real_training.py assay assay+pause optuna-tpe+hyperband

It prints the mean of the best validation losses, and its standard error. Needs torch, xgboost,
scikit-learn and optuna.
"""

import argparse
import math
import statistics
from functools import partial
from typing import Any

import torch
import xgboost
from contenders import Params, Problem, Space, contender
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from workers import Run, run_curves

STEPS = 20
FULL_RUNS = 10


def space(**ranges: tuple[float, float]) -> Space:
    return [
        {"name": name, "type": type(low).__name__, "low": low, "high": high, "log": low > 0}
        for name, (low, high) in ranges.items()
    ]


def train_network(data: list[Any], params: Params) -> Run:
    inputs, val_inputs, labels, val_labels = map(torch.tensor, data)
    units = params["units"]
    model = torch.nn.Sequential(
        torch.nn.Linear(64, units),
        torch.nn.ReLU(),
        torch.nn.Dropout(params["dropout"]),
        torch.nn.Linear(units, 10),
    )
    optimizer = torch.optim.SGD(
        model.parameters(), params["lr"], params["momentum"], weight_decay=params["decay"]
    )
    for epoch in range(1, STEPS + 1):
        model.train()
        for batch in torch.randperm(len(labels)).split(params["batch"]):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(inputs[batch]), labels[batch]).backward()
            optimizer.step()
        model.eval()
        yield (
            torch.nn.functional.cross_entropy(model(val_inputs), val_labels).item(),
            epoch == STEPS,
        )


def train_boosted(data: list[Any], params: Params) -> Run:
    """It tells the digits below 5 from the rest, and a step is five trees."""
    train = xgboost.DMatrix(data[0], data[2] < 5, nthread=1)
    held_out = xgboost.DMatrix(data[1], data[3] < 5, nthread=1)
    booster = xgboost.Booster(
        {**params, "objective": "binary:logistic", "nthread": 1}, [train, held_out]
    )
    for step in range(1, STEPS + 1):
        for tree in range(5 * step - 5, 5 * step):
            booster.update(train, tree)
        yield float(booster.eval(held_out).rpartition(":")[2]), step == STEPS


MODELS = {
    "network": (
        train_network,
        space(
            lr=(1e-3, 3.0),
            momentum=(0.0, 0.99),
            decay=(1e-6, 0.1),
            dropout=(0.0, 0.7),
            units=(8, 256),
            batch=(32, 512),
        ),
    ),
    "boosted": (
        train_boosted,
        space(
            eta=(0.01, 1.0),
            max_depth=(1, 10),
            min_child_weight=(0.01, 30.0),
            subsample=(0.2, 1.0),
            colsample_bytree=(0.05, 1.0),
            reg_lambda=(0.01, 100.0),
        ),
    ),
}


def best_loss(model: str, name: str, seed: int, program: str) -> float:
    train, parameters = MODELS[model]
    images, labels = load_digits(return_X_y=True)
    data = train_test_split((images / 16).astype("float32"), labels, test_size=0.4, random_state=0)
    torch.manual_seed(seed)
    optimizer = contender(name, Problem(parameters, seed, None, FULL_RUNS * STEPS, STEPS), program)
    found = run_curves(partial(train, data), optimizer, FULL_RUNS * STEPS)
    optimizer.close()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("optimizers", nargs="+")
    parser.add_argument("--seeds", type=int, default=20, help="at least 2")
    parser.add_argument("--assay", default="build/bin/assay", help="the program's path")
    options = parser.parse_args()
    torch.set_num_threads(1)
    for model in MODELS:
        for name in options.optimizers:
            losses = [best_loss(model, name, seed, options.assay) for seed in range(options.seeds)]
            error = statistics.stdev(losses) / math.sqrt(len(losses))
            print(f"{model:10}{name:24}{statistics.mean(losses):.4f} ± {error:.4f}", flush=True)


if __name__ == "__main__":
    main()
