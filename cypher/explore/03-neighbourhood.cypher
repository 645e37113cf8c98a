// The entity $name with its facts, its synonyms, and the passages that mention it.
MATCH (e:Entity {graphsvc_collection: $collection, name: $name})-[edge]-(neighbour {graphsvc_collection: $collection})
RETURN e, edge, neighbour
LIMIT 100;
