"""What a face does besides its expression: one file for each kind of signal."""
