"""Landmarkers, which confirm a face and place its 68 points."""
