"""Language models, at an endpoint or in this process. Start at calls.py."""
