"""Making, patching, restricting and saving snapshots. Start at refresh.py."""
