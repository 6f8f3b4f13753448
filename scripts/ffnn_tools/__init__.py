"""The programs that are written in Python: ffnn_export and ffnn_report."""
