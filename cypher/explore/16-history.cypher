// What was said of $name, and when: the oldest first.
MATCH (:Entity {graphsvc_collection: $collection, name: $name})-[fact:RELATES]-()
WHERE fact.date IS NOT NULL
MATCH (p:Passage {graphsvc_key: fact.graphsvc_passage})
RETURN DISTINCT fact.date AS date, p.document_id AS document,
  CASE WHEN fact.end > 0 THEN substring(p.text, fact.start, fact.end - fact.start) ELSE p.text END AS sentence
ORDER BY date, document
LIMIT 200;
