"""Summaries, and the points of a broad answer. Start at pipeline.py."""
