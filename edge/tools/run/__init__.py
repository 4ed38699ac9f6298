"""`edgefer run`: from sources through the recognizer to the outputs."""
