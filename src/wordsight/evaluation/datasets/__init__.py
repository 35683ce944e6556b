"""Each benchmark's files and rules."""
