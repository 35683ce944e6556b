"""Words to answer. Plain Python: no model runtime is imported here."""
