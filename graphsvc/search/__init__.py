"""From a question to ranked passages and their paths. Start reading at `searcher.py`."""
