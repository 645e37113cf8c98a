"""What indexing, routing and search share. Internal: import `graphsvc` instead."""
