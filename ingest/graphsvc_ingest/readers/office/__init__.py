"""Word, PowerPoint and OpenDocument files: archives of XML."""
