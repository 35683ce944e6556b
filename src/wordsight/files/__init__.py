"""Images, tables, results and the cache."""
