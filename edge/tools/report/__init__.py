"""The page for looking back on a recording."""
