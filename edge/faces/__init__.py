"""Finding faces, following their landmarks and cutting aligned crops."""
