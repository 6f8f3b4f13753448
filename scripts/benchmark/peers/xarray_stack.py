"""Reads a grid as rows with xarray, and prints the seconds, the rows and the sum of the values.

Usage: python -m benchmark.peers.xarray_stack FILE ROW_DIMENSION...
"""

import sys
import time

import numpy as np
import xarray


def main(path: str, *dimensions: str) -> None:
    xarray.open_dataset(path).close()  # xarray imports its readers at the first file
    began = time.monotonic()
    rows = xarray.open_dataset(path).stack(row=dimensions).to_array().transpose("row", ...).values
    print(time.monotonic() - began, len(rows), np.nansum(rows, dtype=np.float64))


if __name__ == "__main__":
    main(*sys.argv[1:])
