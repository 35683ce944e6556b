"""Models that take an image and no prompt."""
