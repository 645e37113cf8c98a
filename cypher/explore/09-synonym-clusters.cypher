// The largest groups of names that are taken for one thing. Correct a wrong pair with `graphsvc synonyms block`.
MATCH (e:Entity {graphsvc_collection: $collection})-[:SYNONYM]-(other {graphsvc_collection: $collection})
WITH e, collect(other) + e AS members
WITH DISTINCT COLLECT { UNWIND members AS member RETURN member.name AS name ORDER BY name } AS names
RETURN names
ORDER BY size(names) DESC, names
LIMIT 25;
