"""The one rule for replies: a finished reply that is an answer counts, and nothing else does."""
