"""What a job on files will change, worked out with no model and no write."""
