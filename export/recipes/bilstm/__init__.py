"""The `bilstm` recipe."""
