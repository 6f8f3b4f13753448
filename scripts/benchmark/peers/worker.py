"""A peer's process: runs the pickled job in a folder, and writes what it yields beside it."""

import os
import pickle
import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    job = pickle.loads((folder / "job").read_bytes())
    with (folder / f"rank-{os.environ['RANK']}").open("w") as results:
        for value in job():
            print(value, file=results, flush=True)
