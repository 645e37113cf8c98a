"""The command line: a file per command. Each imports what it needs when it runs, to keep `--help` quick."""
