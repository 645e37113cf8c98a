"""When things were written and said. All of it follows from a stored document, so none is stored. See docs/dates.md."""
