"""From passages to an answer. Start at asking.py."""
