"""Reading a question, once, into a `Query`. Start at reading.py."""
