"""Answers that are read from the text in an image."""
