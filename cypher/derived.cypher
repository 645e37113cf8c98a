// What only Browser needs: entities' types as labels, and references as edges. derived.py runs these around a batch.

// name: leaving_votes
UNWIND $rows AS id
MATCH (d:Document {graphsvc_key: $prefix + id})-[:HAS_PASSAGE]->()-[m:MENTIONS]->(e {graphsvc_collection: $collection})
USING INDEX d:Document(graphsvc_key)
WHERE m.type IS NOT NULL
WITH right(e.graphsvc_key, 24) AS entity, coalesce(m.label, m.type) AS type, count(*) AS votes
RETURN collect([entity, type, votes]);

// name: votes
UNWIND $rows AS id
MATCH (v:GraphsvcVector {graphsvc_key: $prefix + id}) USING INDEX v:GraphsvcVector(graphsvc_key)
RETURN collect([id, coalesce(v.votes, '{}')]);

// name: put_votes
UNWIND $rows AS row
MATCH (v:GraphsvcVector {graphsvc_key: $prefix + row[0]}) USING INDEX v:GraphsvcVector(graphsvc_key)
SET v.votes = row[1];

// name: put_types
UNWIND $rows AS row
MATCH (e:Entity {graphsvc_key: $prefix + row[0]}) USING INDEX e:Entity(graphsvc_key)
SET e.type = row[1]
REMOVE e:$(row[2])
SET e:$(row[3]);

// name: put_values
UNWIND $rows AS row
MATCH (e:Entity {graphsvc_key: $prefix + row[0]}) USING INDEX e:Entity(graphsvc_key)
SET e += row[1];

// name: remove_keys
UNWIND $rows AS id
MATCH (k:GraphsvcKey {owner: $prefix + id}) USING INDEX k:GraphsvcKey(owner)
WITH k, substring(k.key, size($prefix)) AS key, id
DELETE k
RETURN collect([key, id]);

// name: add_keys
UNWIND $rows AS row
CREATE (:GraphsvcKey {key: $prefix + row[0], owner: $prefix + row[1], row: row[2]});

// name: keys
UNWIND $rows AS key
MATCH (k:GraphsvcKey {key: $prefix + key}) USING INDEX k:GraphsvcKey(key)
RETURN collect([key, k.row]);

// name: citations_of
UNWIND $rows AS id
MATCH (k:GraphsvcKey {owner: $prefix + id}) USING INDEX k:GraphsvcKey(owner)
WITH k, substring(k.key, size($prefix)) AS key WHERE key STARTS WITH 'to:'
RETURN collect([key, k.row]);

// An edge's `graphsvc_owner` is the key of the document that states it.
// name: remove_references
UNWIND $rows AS id
MATCH ()-[r:REFERS_TO {graphsvc_owner: $prefix + id}]->() USING INDEX r:REFERS_TO(graphsvc_owner)
DELETE r;

// name: add_references
UNWIND $rows AS row
MATCH (a:Document {graphsvc_key: $prefix + row[1]}) USING INDEX a:Document(graphsvc_key)
MATCH (b:Document {graphsvc_key: $prefix + row[2]}) USING INDEX b:Document(graphsvc_key)
CREATE (a)-[:REFERS_TO {graphsvc_owner: $prefix + row[0], kind: row[3], passage: row[4]}]->(b);

// Topics are written only when asked for.
// name: remove_topics
MATCH (c:GraphsvcCollection {graphsvc_key: $prefix})
REMOVE c.has_topics
WITH c
MATCH (t:Topic) WHERE t.graphsvc_key STARTS WITH $prefix
DETACH DELETE t;

// name: add_topics
MATCH (c:GraphsvcCollection {graphsvc_key: $prefix})
SET c.has_topics = true
WITH c
UNWIND $topics AS row
CREATE (t:Topic {graphsvc_key: $prefix + row.id, graphsvc_collection: $collection, topic_id: row.id})
SET t += row.properties
WITH t, row
CALL (t, row) {
  UNWIND row.entities AS id
  MATCH (e:Entity {graphsvc_key: $prefix + id}) USING INDEX e:Entity(graphsvc_key)
  CREATE (t)-[:HAS_ENTITY]->(e)
}
CALL (t, row) {
  UNWIND range(0, size(row.documents) - 1) AS at
  MATCH (d:Document {graphsvc_key: $prefix + row.documents[at]}) USING INDEX d:Document(graphsvc_key)
  CREATE (t)-[:HAS_DOCUMENT {rank: at + 1}]->(d)
}
WITH collect(t) AS all, collect([t, row.children]) AS families
UNWIND families AS family
WITH family[0] AS parent, [t IN all WHERE t.topic_id IN family[1]] AS children
FOREACH (child IN children | CREATE (parent)-[:HAS_SUBTOPIC]->(child));
