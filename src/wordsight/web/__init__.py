"""The report, and the web app with its JSON API."""
