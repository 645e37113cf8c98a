"""PDF and pictures: placed text, put back into reading order. Start at document.py."""
