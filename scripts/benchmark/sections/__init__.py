"""One module for each section of the benchmark. Its `run` measures and prints."""
