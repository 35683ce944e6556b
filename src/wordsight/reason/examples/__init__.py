"""Solved examples, and which of them a row may use."""
