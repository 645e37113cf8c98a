"""The two published methods, for comparison."""
