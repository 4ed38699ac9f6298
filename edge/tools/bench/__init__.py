"""Timing models on this device."""
