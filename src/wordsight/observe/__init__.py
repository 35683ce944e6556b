"""Image to words."""
