"""The published methods, with their authors' prompts."""
