"""Benchmark readers, scorers and comparisons."""
