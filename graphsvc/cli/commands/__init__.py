"""A file for each command. Each imports late, so that `--help` is quick."""
