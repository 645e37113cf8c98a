"""Finding candidates in the graph. Start at candidates.py."""
