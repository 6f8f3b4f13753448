"""Measures ffnn beside its peers. scripts/benchmark.sh runs it."""
