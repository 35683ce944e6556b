"""A run as web pages show it, and the report: one such page that works offline."""

REPORT_ROWS = 10_000  # more would make the page slow to open
