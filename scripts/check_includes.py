"""Checks that includes run one way: a folder of src/ includes only itself, and folders above it in
the table of docs/architecture.md. Some libraries may be included by one folder alone."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "src"
OWNERS = {"mpi.h": "launch", "hdf5.h": "store", "csv.h": "formats/csv"}


def folder_of(path: Path) -> str:
    """kernels/ is one unit: a table's source is made of the headers in its subfolders."""
    return "kernels" if path.parts[0] == "kernels" else path.parent.as_posix()


def faults() -> Iterator[str]:
    order = re.findall(r"^\| `src/([\w/]+)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    yield from (f"docs/architecture.md lists src/{folder}, which does not exist"
                for folder in order if not (SOURCES / folder).is_dir())
    for path in sorted(SOURCES.rglob("*.[ch]")):
        folder = folder_of(path.relative_to(SOURCES))
        place = path.relative_to(ROOT)
        if folder not in order:
            yield f"{place}: docs/architecture.md does not list its folder"
            continue
        allowed = {"ffnn", *order[:order.index(folder) + 1]}
        for mark, name in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', path.read_text(), re.M):
            is_ours = mark == '"' or (SOURCES / name).exists()
            if is_ours and folder_of(Path(name)) not in allowed:
                yield f"{place}: includes {name}, which is not in a folder above it"
            if OWNERS.get(name, folder) != folder:
                yield f"{place}: includes {name}, which belongs to src/{OWNERS[name]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
