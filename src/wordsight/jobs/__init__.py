"""From what a user asks for to a run: the rows, the work to do on them, and its delivery."""
