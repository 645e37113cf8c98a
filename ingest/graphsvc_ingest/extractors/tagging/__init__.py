"""The tagger, which gives each mention of a name a type."""
