"""Reserved for choosing a search route from a question's features. Internal: import `graphsvc` instead."""
