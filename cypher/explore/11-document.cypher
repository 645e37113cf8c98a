// The graph of the document whose id is $document: its passages, their entities, and the facts that they state.
MATCH (d:Document {graphsvc_collection: $collection, document_id: $document})-[has:HAS_PASSAGE]->(p:Passage)
OPTIONAL MATCH (p)-[mention:MENTIONS]->(e:Entity {graphsvc_collection: $collection})
OPTIONAL MATCH (e)-[fact:RELATES {graphsvc_passage: p.graphsvc_key}]->()
RETURN d, has, p, mention, e, fact
LIMIT 300;
