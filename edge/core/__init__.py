"""Errors, limits, records and small helpers that every other package uses."""
