"""Pieces that every neural recipe shares. Most need the `deep` extra."""
