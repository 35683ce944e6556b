"""A person's review of a run: corrections, the audit sample, and what is learned from them."""
