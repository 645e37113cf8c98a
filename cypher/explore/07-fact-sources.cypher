// Each fact about $name, with the sentence that states it. A fact from metadata has the passage in its place.
MATCH (:Entity {graphsvc_collection: $collection, name: $name})-[fact:RELATES]-()
MATCH (p:Passage {graphsvc_key: fact.graphsvc_passage})
RETURN startNode(fact).name AS subject, fact.predicate AS predicate, endNode(fact).name AS object,
  p.document_id AS document,
  CASE WHEN fact.end > 0 THEN substring(p.text, fact.start, fact.end - fact.start) ELSE p.text END AS sentence
ORDER BY subject, predicate, object
LIMIT 100;
