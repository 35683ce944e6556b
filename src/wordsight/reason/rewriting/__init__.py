"""Reasoning Question Prompts: questions rewritten with words from the image."""
