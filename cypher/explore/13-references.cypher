// What the document whose id is $document cites, requires, amends or replaces, and what refers to it.
MATCH (d:Document {graphsvc_collection: $collection, document_id: $document})
MATCH (d)-[reference:REFERS_TO]-(other:Document {graphsvc_collection: $collection})
RETURN d, reference, other
LIMIT 100;
