"""The `llm` extractor, and the LLM's summaries."""
