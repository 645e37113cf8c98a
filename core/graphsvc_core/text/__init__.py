"""Words, sentences, headings and the keys of names."""
