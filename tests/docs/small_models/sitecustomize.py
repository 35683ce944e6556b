"""Python imports this as it starts, so the docs' commands run unchanged with smaller models."""

from wordsight.settings import Settings

Settings.model_fields["llm"].default = "google/flan-t5-small"
Settings.model_fields["vision"].default = "HuggingFaceTB/SmolVLM-256M-Instruct"
