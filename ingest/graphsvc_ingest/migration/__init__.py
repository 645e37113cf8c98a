"""What only the collections of earlier releases need. Each store migrates its own tables."""
