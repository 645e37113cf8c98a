"""Answers with no LLM: a span of a passage, a chain, a comparison, a list or a count. Start at pipeline.py."""
