"""From frames to results: recognition, smoothing, clips and events."""
