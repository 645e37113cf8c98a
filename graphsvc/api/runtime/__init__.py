"""What a worker keeps running. Start at service.py."""
