"""ffnn from Python."""
