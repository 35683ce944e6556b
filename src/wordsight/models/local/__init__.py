"""Models on this machine, whichever runtime computes them."""
