"""Doing a job's model work, and committing it. Start at job.py."""
