"""Files to documents. kinds.py lists the readers, and blocks.py is the form that they all write."""
