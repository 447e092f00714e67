"""Shows the driver's progress in a terminal, a notebook or a log."""

from __future__ import annotations

import codecs
import os
import re
import sys
from typing import Any

KEPT_CHARACTERS = 65536
CELLS = 30


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class Progress:
    """The driver writes to `writer`, which is a terminal if ours is, so that it draws its panel."""

    def __init__(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._text = ""
        self._notebook = NotebookPanel() if is_shown and in_notebook() else None
        if not (is_shown and sys.stderr.isatty()):
            self._reader, self.writer = os.pipe()
            return
        import fcntl
        import termios
        import tty

        self._reader, self.writer = os.openpty()
        tty.setraw(self.writer)
        size = fcntl.ioctl(sys.stderr.fileno(), termios.TIOCGWINSZ, bytes(8))
        fcntl.ioctl(self.writer, termios.TIOCSWINSZ, size)

    def relay(self) -> None:
        """Returns once the driver has closed its end."""
        while block := self._read():
            text = self._decode(block)
            self._text = (self._text + text)[-KEPT_CHARACTERS:]
            if self._notebook is not None:
                self._notebook.add(text)
            elif self._is_shown:
                print(text, end="", file=sys.stderr, flush=True)

    def _read(self) -> bytes:
        try:
            return os.read(self._reader, 65536)
        except OSError:  # How a terminal says that it is closed.
            return b""

    def close(self) -> str:
        """Returns the end of what was written."""
        os.close(self._reader)
        return re.sub(r"\r|\x1b\[[0-9;]*[A-Za-z]", "", self._text)


class NotebookPanel:
    """One output that is redrawn, in place of a line for each trial."""

    def __init__(self) -> None:
        self._partial_line = ""
        self._rows = {"bar": "", "best": "", "latest": ""}
        self._handle: Any = None

    def add(self, text: str) -> None:
        *lines, self._partial_line = (self._partial_line + text).split("\n")
        before = dict(self._rows)
        for line in lines:
            if match := re.match(r"\[(\d+)(?:/(\d+))?\] (trial .*)", line):
                self._note(int(match[1]), int(match[2] or 0), match[3])
            elif line:
                print(line, flush=True)
        if self._rows != before:
            self._draw()

    def _note(self, finished: int, total: int, news: str) -> None:
        bar = "=" * (CELLS * finished // max(total, finished))
        self._rows["bar"] = f"[{bar:{CELLS}}] {finished}/{total}" if total else f"{finished} trials"
        self._rows["latest"] = "latest  " + news.replace("  (best)", "")
        if "  (best)" in news:
            self._rows["best"] = "best    " + news.replace("  (best)", "")

    def _draw(self) -> None:
        from IPython.display import display

        content = {"text/plain": "\n".join(row for row in self._rows.values() if row)}
        if self._handle is None:
            self._handle = display(content, raw=True, display_id=True)
        else:
            self._handle.update(content, raw=True)
