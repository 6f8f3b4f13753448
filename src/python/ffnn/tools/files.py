"""What ffnn's files share: a format version, and being replaced in one step."""

import errno
import os
import threading
from collections.abc import Iterable
from pathlib import Path

from ffnn.tools.errors import Failure, Refusal

FORMAT_VERSION = 1  # of a run's JSON files
RUN_FILES = ("summary.json", "settings.json", "metrics.csv", "sample.json")


def locate_model(path: Path) -> Path:
    return path / "model.h5" if path.is_dir() else path


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from error


def check_version(path: Path, version: int) -> None:
    if version < 1:
        raise Refusal(f"{path} is damaged: it has no valid format_version")
    if version > FORMAT_VERSION:
        raise Refusal(f"{path} has format version {version}, and this ffnn reads up to version "
                      f"{FORMAT_VERSION}: use a newer ffnn")


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuses to replace an input, or any HDF5 file: it would be a model or data, named by slip."""
    if not path.exists():
        return
    if not path.is_file():
        raise Refusal(f"cannot replace {path}: it is not an ordinary file")
    if any(other.exists() and path.samefile(other) for other in inputs):
        raise Refusal(f"the output {path} is also an input; name another file")
    with path.open("rb") as file:
        if file.read(4) == b"\x89HDF":
            raise Refusal(f"the output {path} would replace an HDF5 file; name another file")


def replace(path: Path, content: bytes) -> None:
    """The file is either as it was or complete. Through a link, what it points to is replaced."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise OSError(errno.EISDIR if target.is_dir() else errno.EINVAL,
                      "it is not an ordinary file", str(path))
    draft = target.with_name(f"{target.name}.ffnn-draft-{threading.get_native_id()}")
    mode = target.stat().st_mode & 0o666 | 0o600 if target.exists() else 0o666
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


def write(path: Path, content: bytes) -> None:
    try:
        replace(path, content)
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from error
