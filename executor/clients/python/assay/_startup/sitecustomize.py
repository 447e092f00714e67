"""Runs when a trial's Python starts, if the study has `wandb`. It waits for `import wandb`."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any


class WandbFinder:
    def find_spec(self, name: str, *_where: Any) -> importlib.machinery.ModuleSpec | None:
        if name != "wandb":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        sys.meta_path.insert(0, self)  # Libraries often look for it long before they import it.
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_serve(module: ModuleType) -> None:
            execute(module)
            if hasattr(module, "init"):  # It may be a script's own file of that name.
                importlib.import_module("assay._wandb").serve(module)

        spec.loader.exec_module = execute_and_serve  # type: ignore[method-assign]
        return spec


def run_the_next_one() -> None:
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


sys.meta_path.insert(0, WandbFinder())
run_the_next_one()
