"""From sources through the recognizer to the outputs: `edgefer run` and `edgefer.run`."""
