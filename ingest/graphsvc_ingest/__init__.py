"""Files to passages to facts to the store. Internal: import `graphsvc` instead."""
