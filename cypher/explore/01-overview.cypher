// What a collection holds: its nodes, by label.
MATCH (n:Document|Passage|Entity {graphsvc_collection: $collection})
RETURN labels(n)[0] AS label, count(*) AS nodes
ORDER BY label;
