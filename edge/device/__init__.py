"""The computer itself: its board, health, settings, timing and service."""
