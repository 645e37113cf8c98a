"""Text, markup and mail."""
