"""Scoring and comparing models and recipes."""
