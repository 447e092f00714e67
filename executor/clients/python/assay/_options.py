"""For `assay init`: a script that is asked for --help prints its options as JSON, and exits."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any, NoReturn

MARKER = "@assay-options "


def _plain(value: Any) -> Any:
    is_finite = not isinstance(value, float) or value - value == 0
    return value if type(value) in (int, float, str, bool) and is_finite else None


def _option(
    flags: Iterable[str], kind: str, default: Any, choices: Any, required: bool
) -> dict[str, Any]:
    is_listed = isinstance(choices, (list, tuple, dict, set, frozenset))
    return {
        "flags": list(flags),
        "kind": kind,
        "default": _plain(default),
        "choices": [_plain(choice) for choice in choices] if is_listed else [],
        "required": required,
    }


def _answer(options: list[dict[str, Any]]) -> NoReturn:
    with open(1, "w", closefd=False) as stdout:
        stdout.write(f"\n{MARKER}{json.dumps(options)}\n")
    os._exit(0)


def watch_argparse(argparse: Any) -> None:
    """Only the parser that answers --help has every option. A script may have others before it."""

    def describe(parser: Any, *_arguments: Any, **_keywords: Any) -> NoReturn:
        _answer(
            [
                _option(
                    action.option_strings,
                    getattr(action.type, "__name__", "")
                    if action.nargs in (None, "?")
                    else "other",
                    action.default,
                    action.choices,
                    action.required,
                )
                for action in parser._actions
                if action.option_strings
            ]
        )

    argparse.ArgumentParser.print_help = argparse.ArgumentParser.error = describe


def watch_click(click: Any) -> None:
    def kind_of(option: Any) -> str:
        if option.is_flag or option.multiple or option.nargs != 1:
            return "other"
        name = option.type.name
        return "int" if name.startswith("integer") else "float" if name.startswith("float") else ""

    def describe(command: Any, *_arguments: Any) -> NoReturn:
        _answer(
            [
                _option(
                    option.opts,
                    kind_of(option),
                    option.default,
                    getattr(option.type, "choices", None),
                    option.required,
                )
                for option in command.params
                if isinstance(option, click.Option)
            ]
        )

    click.Command.get_help = describe
