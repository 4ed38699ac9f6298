"""The runtime side of each recipe: from a face to expression scores."""
