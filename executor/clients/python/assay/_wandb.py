"""Stands in for W&B's sweep agent: `wandb.config` has the parameters, and `wandb.log` reports."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Mapping
from typing import Any

from ._link import to_plain
from ._trial import params, report


def serve(wandb: Any) -> None:
    real_init = wandb.init

    @functools.wraps(real_init)
    def init(*arguments: Any, **keywords: Any) -> Any:
        if (mode := os.environ.get("WANDB_MODE")) in ("offline", "disabled"):
            keywords["mode"] = mode  # Also for a script that asks to be online.
        run = real_init(*arguments, **keywords)
        _impose(run.config, _swept())
        if not hasattr(run.log, "reports_to_assay"):
            run.log = _reporting(run.log)
            summary_class: type = type(run.summary)
            _watch_summary(summary_class)
        wandb.log = run.log
        return run

    wandb.init = init
    if os.environ.get("WANDB_MODE") != "online":
        wandb.login = lambda *_arguments, **_keywords: True


def _swept() -> dict[str, Any]:
    """The dotted names under the study's `wandb.groups` become nested dicts."""
    groups = os.environ.get("ASSAY_WANDB", "").partition("groups=")[2].split(",")
    config: dict[str, Any] = {}
    for name, value in params().items():
        *outer, key = name.split(".") if name.split(".")[0] in groups else [name]
        functools.reduce(lambda within, part: within.setdefault(part, {}), outer, config)[key] = (
            value
        )
    return config


def _impose(config: Any, values: dict[str, Any]) -> None:
    """As in a sweep, the script's own defaults cannot change them later."""
    if hasattr(config, "merge_locked"):
        config.merge_locked(values, user="sweep", _allow_val_change=True)
    else:
        config.update(values, allow_val_change=True)


def _numbers_in(data: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys join with a dot, as a sweep's metric names them. Media are left out."""
    numbers: dict[str, Any] = {}
    for key, value in data.items():
        if isinstance(value, Mapping):
            numbers.update(_numbers_in(value, f"{prefix}{key}."))
        elif not isinstance(value, str) and not str(key).startswith("_"):
            with contextlib.suppress(TypeError, ValueError):
                number = value if type(value) in (int, float) else to_plain(value)
                numbers[f"{prefix}{key}"] = float(number)
    return numbers


def _reporting(real_log: Any) -> Any:
    def log(data: Any, step: Any = None, *arguments: Any, **keywords: Any) -> None:
        numbers = _numbers_in(data) if isinstance(data, Mapping) else {}
        _logged.update(numbers)  # First, since a disabled run logs by updating its summary.
        real_log(data, step, *arguments, **keywords)
        if numbers:
            report(numbers, step=step)

    log.reports_to_assay = True  # type: ignore[attr-defined]
    return log


_logged: set[str] = set()


@functools.lru_cache(maxsize=None)
def _watch_summary(summary: Any) -> None:
    """Many scripts put their score only there."""

    def note(data: Mapping[Any, Any]) -> None:
        if fresh := {k: v for k, v in _numbers_in(data).items() if k not in _logged}:
            report(fresh)

    real_set, real_update = summary.__setitem__, summary.update

    def set_item(self: Any, key: Any, value: Any) -> None:
        real_set(self, key, value)
        note({key: value})

    def update(self: Any, data: Any) -> None:
        real_update(self, data)
        note(data)

    summary.__setitem__ = summary.__setattr__ = set_item
    summary.update = update
