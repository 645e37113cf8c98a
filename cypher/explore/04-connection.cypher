// The shortest ways from $name to $other over facts and synonyms.
MATCH (a:Entity {graphsvc_collection: $collection, name: $name})
MATCH (b:Entity {graphsvc_collection: $collection, name: $other})
WHERE a <> b
MATCH path = allShortestPaths((a)-[:RELATES|SYNONYM*..6]-(b))
WHERE all(n IN nodes(path) WHERE n.graphsvc_collection = $collection)
RETURN path
LIMIT 10;
