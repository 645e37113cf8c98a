"""Jobs on what is already stored."""
