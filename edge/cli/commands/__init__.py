"""One file for each command: its options, and a call to the tool that does the work."""
