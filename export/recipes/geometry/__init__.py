"""The `geometry-*` recipes."""
