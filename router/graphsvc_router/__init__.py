"""From the features of a question to its route, with no LLM call. Start at policy.py."""
