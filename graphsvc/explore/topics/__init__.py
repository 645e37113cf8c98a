"""What a collection is about. Start at tree.py."""
