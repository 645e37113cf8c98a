"""Looking at entities, their connections, documents and topics, without a question."""
