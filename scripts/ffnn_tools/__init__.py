"""The programs that are written in Python: ffnn_export and ffnn_report."""

from pathlib import Path

library = Path("libffnn.so")  # a launcher puts its own installation's here
