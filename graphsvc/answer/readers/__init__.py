"""The models that answer from passages. Readers of files are in graphsvc_ingest."""
