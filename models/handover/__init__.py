"""Whole inputs for other programs, where `models.io` writes only the pixels."""
