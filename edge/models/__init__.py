"""The runtime side of each recipe."""
