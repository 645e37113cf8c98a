"""What is trained for a collection, from its own questions."""
