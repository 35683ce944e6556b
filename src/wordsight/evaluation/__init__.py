"""Benchmark readers, scorers and comparisons."""

DEFAULT_FOLDS = 5
