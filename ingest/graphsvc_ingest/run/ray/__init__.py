"""Reading, extracting and encoding on a Ray cluster, for the one process that writes."""
