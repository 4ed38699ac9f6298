"""From a dataset's samples to the features of their faces."""
