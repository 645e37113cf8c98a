// The shortest ways from $name to $other through passages, for two entities that no facts join.
MATCH (a:Entity {graphsvc_collection: $collection, name: $name})
MATCH (b:Entity {graphsvc_collection: $collection, name: $other})
WHERE a <> b
MATCH path = allShortestPaths((a)-[:MENTIONS|SYNONYM*..8]-(b))
WHERE all(n IN nodes(path) WHERE n.graphsvc_collection = $collection)
  AND all(r IN relationships(path) WHERE coalesce(r.kind, 'name') = 'name')
RETURN path
LIMIT 10;
