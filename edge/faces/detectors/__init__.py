"""Detectors, which propose where faces are."""
