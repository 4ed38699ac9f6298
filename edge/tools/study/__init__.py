"""Many files at once: on all cores, and resumable. `run` and `classify` share it."""
