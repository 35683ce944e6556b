"""A result as terminal text or HTML."""
