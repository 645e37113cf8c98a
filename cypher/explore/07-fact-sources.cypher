// Each fact about $name, with the passage that states it.
MATCH (:Entity {graphsvc_collection: $collection, name: $name})-[fact:RELATES]-()
MATCH (p:Passage {graphsvc_key: fact.graphsvc_passage})
RETURN startNode(fact).name AS subject, fact.predicate AS predicate, endNode(fact).name AS object,
  p.document_id AS document, p.text AS passage
ORDER BY subject, predicate, object
LIMIT 100;
