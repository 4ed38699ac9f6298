"""Pieces that every neural recipe shares. Needs the `deep` extra."""
