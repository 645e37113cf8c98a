"""From what the extractor found to entities, facts and references. Start at document.py."""
