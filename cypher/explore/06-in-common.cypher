// What $name and $other have in common: entities that share a passage with each, the rarest first.
MATCH (a:Entity {graphsvc_collection: $collection, name: $name})
MATCH (a)<-[:MENTIONS]-(:Passage)-[:MENTIONS]->(shared:Entity {graphsvc_collection: $collection})
WITH DISTINCT shared
MATCH (b:Entity {graphsvc_collection: $collection, name: $other})
WHERE EXISTS { (b)<-[:MENTIONS]-(:Passage)-[:MENTIONS]->(shared) }
RETURN shared.name AS name, COUNT { (shared)<-[:MENTIONS]-(:Passage) } AS passages
ORDER BY passages, name
LIMIT 25;
