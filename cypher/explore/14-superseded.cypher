// Each document that has been replaced, with the latest ones in its line.
MATCH (latest:Document {graphsvc_collection: $collection})-[:REFERS_TO {kind: 'replaces'}]->{1,20}(old:Document)
WHERE NOT EXISTS { ()-[:REFERS_TO {kind: 'replaces'}]->(latest) }
RETURN old.document_id AS document, collect(DISTINCT latest.document_id) AS superseded_by
ORDER BY document
LIMIT 200;
