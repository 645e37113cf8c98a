"""From a question to its passages. Start at pipeline.py."""
