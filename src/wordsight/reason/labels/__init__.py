"""Closed questions: each model scores the allowed answers."""
