// Facts whose predicate holds the words $predicate.
MATCH (s:Entity {graphsvc_collection: $collection})-[fact:RELATES]->(o:Entity {graphsvc_collection: $collection})
WHERE fact.predicate CONTAINS $predicate
RETURN s, fact, o
LIMIT 100;
