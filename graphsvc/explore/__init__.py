"""Looking at entities, their connections and documents, without a question."""
