"""Calling C, and turning what it says into exceptions, warnings and progress."""

import ctypes
import queue
import sys
import threading
import warnings
from pathlib import Path
from typing import Any, Optional

from ffnn import native
from ffnn.native import Said
from ffnn.tools import terminal

PACKAGE = str(Path(__file__).parent)
BAR_WIDTH = 30
SECONDS_BETWEEN_LOOKS = 0.1  # at signals, which do not end a wait if another thread takes them


class DataWarning(UserWarning):
    """Something about the data or the settings that the command line would warn of."""


def warn(text: str) -> None:
    """The warning points at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, DataWarning, stacklevel=level)


def failure(status: int, message: str) -> Exception:
    if status == native.BAD_INPUT:
        return ValueError(message)
    if message.startswith("out of memory"):
        return MemoryError(message)
    return OSError(message) if message.startswith("cannot ") else RuntimeError(message)


class Call:
    """One call of a function that takes a `call`. Both ways to make it return its result."""

    def __init__(self, threads: Optional[int] = None, progress: bool = False) -> None:
        self.said: queue.SimpleQueue[Optional[tuple[int, bytes, float]]] = queue.SimpleQueue()
        say = self.said.put
        hear = native.Hear(lambda kind, at, size, fraction:
                           say((kind, ctypes.string_at(at, size), fraction)))
        self.struct = native.Call(hear, threads or native.threads(), False, progress)
        self.status, self.error, self.result = 0, "", b""
        self.notes: list[str] = []
        self.drawn = 0  # characters of the progress bar

    def here(self, function: Any, *arguments: Any) -> bytes:
        """For a moment's work on one thread."""
        self.struct.threads = 1
        self.make(function, arguments)
        return self.listen()

    def apart(self, function: Any, *arguments: Any) -> bytes:
        """On a new thread, which leaves this one free for Ctrl-C. The threads that OpenMP starts
        for it end with it, so none stays pinned, and none is missed after a fork."""
        done = threading.Event()  # an interrupted join may take a running thread for ended

        def work() -> None:
            try:
                self.make(function, arguments)
            finally:
                done.set()

        worker = threading.Thread(target=work, name="ffnn")
        try:
            worker.start()
            return self.listen()
        finally:
            self.struct.stops = True
            if worker.ident:
                done.wait()
                worker.join()
            self.draw("")

    def make(self, function: Any, arguments: tuple[Any, ...]) -> None:
        try:
            self.status = function(self.struct, *arguments)
        except ctypes.ArgumentError as error:
            self.status, self.error = native.BAD_INPUT, str(error)
        finally:
            self.said.put(None)

    def listen(self) -> bytes:
        while True:
            try:
                said = self.said.get(timeout=SECONDS_BETWEEN_LOOKS)
            except queue.Empty:
                continue
            if said is None:
                break
            self.take(*said)
        if self.status:
            raise failure(self.status, self.error)
        return self.result

    def take(self, kind: int, content: bytes, fraction: float) -> None:
        if kind == Said.RESULT:
            self.result = content
            return
        text = terminal.printable(content.decode(errors="backslashreplace"))
        if kind == Said.PROGRESS:
            bar = "#" * round(BAR_WIDTH * min(fraction, 1))
            self.draw(f"[{bar:{BAR_WIDTH}}] {fraction:4.0%} {text}")
            return
        self.draw("")
        if kind == Said.ERROR:
            self.error = text
        elif kind == Said.WARNING:
            warn(text)
        else:
            self.notes.append(text.removeprefix("hint").lstrip())

    def draw(self, line: str) -> None:
        """In place of the last line that was drawn."""
        if line or self.drawn:
            print(f"\r{line:{self.drawn}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.drawn = len(line)
