"""Models that read how a face moves."""
