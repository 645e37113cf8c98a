// The names that the most documents mention.
MATCH (e:Entity {graphsvc_collection: $collection})<-[:MENTIONS {kind: 'name'}]-(p:Passage)
RETURN e.name AS name, count(DISTINCT p.document_id) AS documents
ORDER BY documents DESC, name
LIMIT 25;
