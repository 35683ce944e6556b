"""Open questions: candidates from the models, and the choice among them."""
