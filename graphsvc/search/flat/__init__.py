"""Matching each passage on its own: by words, by vector, and by both."""
