"""Parsers and word statistics, for rewriting questions."""
