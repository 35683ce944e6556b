"""Long runs: batching, resume and progress."""
