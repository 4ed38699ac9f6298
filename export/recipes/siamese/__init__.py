"""The `siamese` recipe."""
