// What a collection holds: its documents and passages, and its entities by type.
MATCH (n:Document|Passage|Entity {graphsvc_collection: $collection})
RETURN [label IN labels(n) WHERE label IN ['Document', 'Passage', 'Entity']][0] AS label, n.type AS type, count(*) AS nodes
ORDER BY label, type;
