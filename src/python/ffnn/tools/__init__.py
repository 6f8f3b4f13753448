"""What the commands ffnn_export and ffnn_report share."""

from pathlib import Path

library = Path("libffnn.so")  # a launcher puts its own installation's here
