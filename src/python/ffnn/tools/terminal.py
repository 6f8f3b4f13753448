"""Keeps the control characters in users' text off the terminal, as the C programs do."""

import io
import re
import sys
from typing import TextIO

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class Filter(io.TextIOWrapper):
    def __init__(self, raw: TextIO) -> None:
        super().__init__(raw.buffer, raw.encoding, "backslashreplace", line_buffering=True)

    def write(self, text: str) -> int:
        super().write(printable(text))
        return len(text)


def protect() -> None:
    sys.stdout, sys.stderr = Filter(sys.stdout), Filter(sys.stderr)
