// Writing a batch. These run in one transaction, in the order in which they stand here: nodes before edges.

// name: put_entities
UNWIND $rows AS row
MERGE (e:Entity {graphsvc_key: $prefix + row[0]})
SET e.graphsvc_collection = $collection, e.name = row[1], e += row[4]
MERGE (v:GraphsvcVector {graphsvc_key: $prefix + row[0]})
SET v.vector = row[2], v.pending = CASE WHEN row[3] THEN $prefix END;

// name: remove_passages
UNWIND $rows AS id
MATCH (d:Document {graphsvc_key: $prefix + id})-[:HAS_PASSAGE]->(p {graphsvc_collection: $collection})
USING INDEX d:Document(graphsvc_key)
WITH p, p.graphsvc_key AS key
CALL (key) {
  MATCH (s)-[r:RELATES {graphsvc_passage: key}]->(o) USING INDEX r:RELATES(graphsvc_passage)
  CALL (s, r, o, key) {
    WITH s, o, key WHERE r.relation IS NOT NULL
    MATCH (s)-[typed {graphsvc_passage: key}]-(o) WHERE NOT typed:RELATES
    DELETE typed
  }
  DELETE r
}
CALL (key) {
  MATCH (v:GraphsvcVector {graphsvc_key: key}) USING INDEX v:GraphsvcVector(graphsvc_key)
  DETACH DELETE v
}
DETACH DELETE p;

// name: remove_documents
UNWIND $rows AS id
MATCH (d:Document {graphsvc_key: $prefix + id}) USING INDEX d:Document(graphsvc_key)
DETACH DELETE d;

// An updated document keeps its node, and so whatever a user has attached to it.
// name: put_documents
UNWIND $rows AS row
MERGE (d:Document {graphsvc_key: $prefix + row.id})
SET d += row.properties, d.graphsvc_collection = $collection, d.graphsvc_origin = $prefix + row.origin,
  d.graphsvc_overlaid = CASE WHEN row.properties.overlay IS NOT NULL THEN $prefix END;

// name: refile_documents
UNWIND $rows AS row
MATCH (d:Document {graphsvc_key: $prefix + row[0]}) USING INDEX d:Document(graphsvc_key)
SET d.graphsvc_origin = $prefix + row[1], d.file = row[2];

// name: overlay_documents
UNWIND $rows AS row
MATCH (d:Document {graphsvc_key: $prefix + row[0]}) USING INDEX d:Document(graphsvc_key)
SET d.overlay = row[1], d.graphsvc_overlaid = CASE WHEN row[1] IS NOT NULL THEN $prefix END;

// name: add_passages
UNWIND $rows AS row
MATCH (d:Document {graphsvc_key: $prefix + row.document}) USING INDEX d:Document(graphsvc_key)
CREATE (d)-[:HAS_PASSAGE]->(p:Passage {graphsvc_key: $prefix + row.id, graphsvc_collection: $collection})
SET p += row.properties
CREATE (:GraphsvcVector {graphsvc_key: $prefix + row.id, content: $prefix + row.content, failed: row.failed,
  vector: row.vector, findings: row.findings, aliases: row.aliases, refers: row.refers});

// name: add_next
UNWIND $rows AS row
MATCH (p:Passage {graphsvc_key: $prefix + row[0]}) USING INDEX p:Passage(graphsvc_key)
MATCH (next:Passage {graphsvc_key: $prefix + row[1]}) USING INDEX next:Passage(graphsvc_key)
CREATE (p)-[:NEXT]->(next);

// name: add_summarises
UNWIND $rows AS row
MATCH (summary:Passage {graphsvc_key: $prefix + row[0]}) USING INDEX summary:Passage(graphsvc_key)
MATCH (p:Passage {graphsvc_key: $prefix + row[1]}) USING INDEX p:Passage(graphsvc_key)
CREATE (summary)-[:SUMMARIZES]->(p);

// name: add_mentions
UNWIND $rows AS row
MATCH (p:Passage {graphsvc_key: $prefix + row[0]}) USING INDEX p:Passage(graphsvc_key)
UNWIND row[1] AS mention
MATCH (e:Entity {graphsvc_key: $prefix + mention[0]}) USING INDEX e:Entity(graphsvc_key)
CREATE (p)-[:MENTIONS {name: mention[1], kind: mention[2], about: mention[3], label: mention[4], type: mention[5],
  resolved: mention[6], written: mention[7], merged_from: mention[8]}]->(e)
WITH p, e, mention WHERE mention[3]
CREATE (p)-[:ABOUT]->(e);

// name: add_facts
UNWIND $rows AS row
MATCH (s:Entity {graphsvc_key: $prefix + row[1]}) USING INDEX s:Entity(graphsvc_key)
MATCH (o:Entity {graphsvc_key: $prefix + row[3]}) USING INDEX o:Entity(graphsvc_key)
CREATE (s)-[:RELATES {predicate: row[2], passage: row[0], graphsvc_passage: $prefix + row[0], start: row[4],
  end: row[5], origin: row[6], relation: row[7], inverse: row[8]}]->(o);

// The type of a relationship is a parameter here, and no part of the statement's text.
// name: add_relations
UNWIND $rows AS row
MATCH (s:Entity {graphsvc_key: $prefix + row[1]}) USING INDEX s:Entity(graphsvc_key)
MATCH (o:Entity {graphsvc_key: $prefix + row[3]}) USING INDEX o:Entity(graphsvc_key)
CREATE (s)-[:$(row[2]) {passage: row[0], graphsvc_passage: $prefix + row[0], start: row[4], end: row[5]}]->(o);

// A row has a passage's id, and by each of its predicates the normalised name and whether that runs the other way.
// name: name_facts
UNWIND $rows AS row
MATCH ()-[r:RELATES {graphsvc_passage: $prefix + row[0]}]->() USING INDEX r:RELATES(graphsvc_passage)
SET r.name = row[1][r.predicate][0], r.passive = row[1][r.predicate][1];

// name: embed_passages
UNWIND $rows AS row
MATCH (p:Passage {graphsvc_key: $prefix + row[0]}) USING INDEX p:Passage(graphsvc_key)
CALL db.create.setNodeVectorProperty(p, 'embedding_' + $prefix, row[1]);

// name: date_documents
UNWIND $rows AS row
MATCH (d:Document {graphsvc_key: $prefix + row[0]}) USING INDEX d:Document(graphsvc_key)
SET d.date = row[1];

// The last of a row has the dates of the facts that differ from their passage's, by the start of their sentence.
// name: date_passages
UNWIND $rows AS row
MATCH (p:Passage {graphsvc_key: $prefix + row[0]}) USING INDEX p:Passage(graphsvc_key)
SET p.date = row[1]
WITH row
MATCH ()-[r:RELATES {graphsvc_passage: $prefix + row[0]}]->() USING INDEX r:RELATES(graphsvc_passage)
SET r.date = CASE WHEN r.end > 0 THEN coalesce(row[2][toString(r.start)], row[1]) ELSE row[1] END;

// name: remove_entities
UNWIND $rows AS id
MATCH (e:Entity {graphsvc_key: $prefix + id}) USING INDEX e:Entity(graphsvc_key)
MATCH (v:GraphsvcVector {graphsvc_key: $prefix + id}) USING INDEX v:GraphsvcVector(graphsvc_key)
DETACH DELETE e, v;

// name: settle_entities
UNWIND $rows AS id
MATCH (v:GraphsvcVector {graphsvc_key: $prefix + id}) USING INDEX v:GraphsvcVector(graphsvc_key)
REMOVE v.pending
WITH id
MATCH (e:Entity {graphsvc_key: $prefix + id})-[s:SYNONYM]-({graphsvc_collection: $collection})
USING INDEX e:Entity(graphsvc_key)
WHERE s.origin IS NOT NULL
WITH DISTINCT s
DELETE s;

// name: add_synonyms
UNWIND $rows AS row
MATCH (a:Entity {graphsvc_key: $prefix + row[0]}) USING INDEX a:Entity(graphsvc_key)
MATCH (b:Entity {graphsvc_key: $prefix + row[1]}) USING INDEX b:Entity(graphsvc_key)
CREATE (a)-[:SYNONYM {score: row[2], origin: row[3]}]->(b);

// name: put_artifacts
UNWIND $rows AS row
MERGE (a:GraphsvcArtifact {graphsvc_key: $prefix + row[0]})
SET a.name = row[1], a.data = row[2];

// Not part of a batch: repeated until nothing is left, before a collection is replaced or dropped.
// name: clear_some
CALL () {
  MATCH (n:GraphsvcChange) WHERE n.graphsvc_key STARTS WITH $prefix RETURN n
  UNION ALL MATCH (n:GraphsvcArtifact) WHERE n.graphsvc_key STARTS WITH $prefix RETURN n
  UNION ALL MATCH (n:GraphsvcKey) WHERE n.owner STARTS WITH $prefix RETURN n
  UNION ALL MATCH (n:Topic) WHERE n.graphsvc_key STARTS WITH $prefix RETURN n
  UNION ALL MATCH (n:Document) WHERE n.graphsvc_key STARTS WITH $prefix RETURN n
  UNION ALL MATCH (n:Passage) WHERE n.graphsvc_key STARTS WITH $prefix RETURN n
  UNION ALL MATCH (n:Entity) WHERE n.graphsvc_key STARTS WITH $prefix RETURN n
  UNION ALL MATCH (n:GraphsvcVector) WHERE n.graphsvc_key STARTS WITH $prefix RETURN n
}
WITH n LIMIT 2000
DETACH DELETE n
RETURN count(*);
