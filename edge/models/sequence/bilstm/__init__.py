"""The runtime of the `bilstm` recipe."""
