"""From passages to an answer. Start at pipeline.py."""
