"""Models that read one picture of a face."""
