"""The C halves of json, signal, socket and threading.

Their Python halves take longer to import than Python takes to start, and json's sets up an encoder
anew for each report.
"""

from __future__ import annotations

import _socket as socket
from _thread import allocate_lock
from collections.abc import Callable
from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from threading import RLock
    from typing import Any
else:
    import _signal as signal
    from _thread import RLock

__all__ = ["RLock", "allocate_lock", "json_codec", "signal", "socket"]


def json_codec(default: Callable[[Any], Any]) -> tuple[Callable[[Any], str], Callable[[str], Any]]:
    """An encoder that asks `default` for what JSON lacks, and a decoder of one bare value."""
    try:
        from _json import encode_basestring_ascii, make_encoder, make_scanner

        write = make_encoder(
            None, default, encode_basestring_ascii, None, ":", ",", False, False, True
        )
        hooks: Any = SimpleNamespace(strict=True, object_hook=None, object_pairs_hook=None)
        hooks.parse_int, hooks.parse_float, hooks.parse_constant = int, float, float
        scan = make_scanner(hooks)
    except (ImportError, TypeError, AttributeError):  # They are not public, and may change.
        import json

        return json.JSONEncoder(default=default).encode, json.loads
    return (lambda value: "".join(write(value, 0))), (lambda text: scan(text, 0)[0])
