"""The `cnn` recipe."""
