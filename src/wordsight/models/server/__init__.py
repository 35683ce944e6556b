"""A language or vision model behind an OpenAI-compatible server."""
