// Reading a collection. A relationship is followed only to a node of the same collection, because users may attach
// their own nodes. The index hints keep a plan that was made for an empty database from scanning a label.

// name: counts
RETURN
  COUNT { MATCH (d:Document) USING INDEX d:Document(graphsvc_key) WHERE d.graphsvc_key STARTS WITH $prefix },
  COUNT { MATCH (p:Passage) USING INDEX p:Passage(graphsvc_key) WHERE p.graphsvc_key STARTS WITH $prefix },
  COUNT { MATCH (e:Entity) USING INDEX e:Entity(graphsvc_key) WHERE e.graphsvc_key STARTS WITH $prefix },
  COUNT { MATCH ()-[r:RELATES]->() USING INDEX r:RELATES(graphsvc_passage) WHERE r.graphsvc_passage STARTS WITH $prefix },
  COUNT {
    MATCH (e:Entity)-[s:SYNONYM]->({graphsvc_collection: $collection}) USING INDEX e:Entity(graphsvc_key)
    WHERE e.graphsvc_key STARTS WITH $prefix AND s.origin IS NOT NULL
  },
  COUNT {
    MATCH (p:Passage) USING INDEX p:Passage(graphsvc_key)
    WHERE p.graphsvc_key STARTS WITH $prefix AND p.failure IS NOT NULL
  };

// name: failures
MATCH (p:Passage) USING INDEX p:Passage(graphsvc_key)
WHERE p.graphsvc_key STARTS WITH $prefix AND p.failure IS NOT NULL
RETURN p.document_id, p.passage_id, p.failure
ORDER BY p.passage_id LIMIT $limit;

// name: document_ids
MATCH (d:Document) USING INDEX d:Document(graphsvc_key)
WHERE d.graphsvc_key STARTS WITH $prefix
RETURN d.document_id;

// name: stamps
UNWIND $rows AS id
MATCH (d:Document {graphsvc_key: $prefix + id}) USING INDEX d:Document(graphsvc_key)
RETURN collect([d.document_id, d.fingerprint, substring(d.graphsvc_origin, size($prefix)), d.file]);

// name: stamps_from
MATCH (d:Document {graphsvc_origin: $prefix + $origin}) USING INDEX d:Document(graphsvc_origin)
WHERE d.file STARTS WITH $start
RETURN collect([d.document_id, d.fingerprint, d.file]);

// name: listing
MATCH (d:Document) USING INDEX d:Document(graphsvc_key)
WHERE d.graphsvc_key STARTS WITH $prefix AND d.document_id > $after
RETURN d.document_id, d.title, d.source, d.metadata, d.overlay, left(d.text, $head)
ORDER BY d.document_id LIMIT $limit;

// name: described
UNWIND $rows AS id
MATCH (d:Document {graphsvc_key: $prefix + id}) USING INDEX d:Document(graphsvc_key)
RETURN collect([d.document_id, d.title, d.source, d.metadata, d.overlay, left(d.text, $head)]);

// name: overlaid
MATCH (d:Document) USING INDEX d:Document(graphsvc_overlaid)
WHERE d.graphsvc_overlaid = $prefix
RETURN collect(d.document_id);

// name: documents
UNWIND $rows AS id
MATCH (d:Document {graphsvc_key: $prefix + id}) USING INDEX d:Document(graphsvc_key)
RETURN d.document_id, d.title, d.text, d.source, d.metadata, d.fingerprint,
  [(d)-[:HAS_PASSAGE]->(p {graphsvc_collection: $collection}) | p.passage_id], d.file,
  substring(d.graphsvc_origin, size($prefix)), d.overlay, coalesce(d.label_keys, []), d.links;

// name: passages
UNWIND $rows AS id
MATCH (p:Passage {graphsvc_key: $prefix + id}) USING INDEX p:Passage(graphsvc_key)
MATCH (v:GraphsvcVector {graphsvc_key: $prefix + id}) USING INDEX v:GraphsvcVector(graphsvc_key)
RETURN id, p.start, p.end, p.page, p.failure, CASE WHEN p.summary THEN p.text END, right(v.content, 24), v.vector,
  v.findings, coalesce(v.aliases, []), coalesce(v.refers, ''),
  [(p)-[m:MENTIONS]->(e {graphsvc_collection: $collection}) WHERE m.kind IS NOT NULL
    | [right(e.graphsvc_key, 24), coalesce(m.resolved, m.name), m.kind, m.about, coalesce(m.label, ''),
       coalesce(m.type, ''), coalesce(m.written, []), coalesce(m.merged_from, '')]],
  COLLECT {
    MATCH (s)-[r:RELATES {graphsvc_passage: $prefix + id}]->(o) USING INDEX r:RELATES(graphsvc_passage)
    RETURN [right(s.graphsvc_key, 24), r.predicate, right(o.graphsvc_key, 24), coalesce(r.start, 0), coalesce(r.end, 0),
      coalesce(r.origin, 'text'), coalesce(r.relation, ''), coalesce(r.inverse, false)]
  };

// name: passages_with_content
UNWIND $rows AS content
CALL (content) {
  MATCH (v:GraphsvcVector {content: $prefix + content}) USING INDEX v:GraphsvcVector(content)
  WHERE NOT v.failed
  RETURN right(v.graphsvc_key, 24) AS id LIMIT 1
}
RETURN id;

// name: entity_ids
MATCH (e:Entity) USING INDEX e:Entity(graphsvc_key)
WHERE e.graphsvc_key STARTS WITH $prefix
RETURN collect(right(e.graphsvc_key, 24));

// name: entities
UNWIND $rows AS id
MATCH (e:Entity {graphsvc_key: $prefix + id}) USING INDEX e:Entity(graphsvc_key)
MATCH (v:GraphsvcVector {graphsvc_key: $prefix + id}) USING INDEX v:GraphsvcVector(graphsvc_key)
RETURN collect([id, e.name, v.vector, v.pending IS NOT NULL]);

// name: any_pending
MATCH (v:GraphsvcVector {pending: $prefix}) USING INDEX v:GraphsvcVector(pending)
RETURN true LIMIT 1;

// name: spellings
UNWIND $rows AS id
MATCH (e:Entity {graphsvc_key: $prefix + id})<-[m:MENTIONS]-(p {graphsvc_collection: $collection})
USING INDEX e:Entity(graphsvc_key)
WHERE m.kind IS NOT NULL AND NOT p.document_id IN $without
RETURN id, collect(DISTINCT coalesce(m.resolved, m.name));

// name: mentioning
UNWIND $rows AS id
MATCH (e:Entity {graphsvc_key: $prefix + id})<-[m:MENTIONS]-(p {graphsvc_collection: $collection})
USING INDEX e:Entity(graphsvc_key)
WHERE m.kind IS NOT NULL
RETURN DISTINCT p.document_id;

// name: aliases
UNWIND $rows AS id
MATCH (e:Entity {graphsvc_key: $prefix + id})-[r:RELATES {predicate: $predicate}]-() USING INDEX e:Entity(graphsvc_key)
WHERE left(r.graphsvc_passage, size($prefix)) = $prefix
RETURN DISTINCT right(startNode(r).graphsvc_key, 24), right(endNode(r).graphsvc_key, 24);

// name: stated_aliases
UNWIND $rows AS id
MATCH (k:GraphsvcKey {key: $prefix + id}) USING INDEX k:GraphsvcKey(key)
RETURN DISTINCT k.row[0], k.row[1];

// name: synonyms
UNWIND $rows AS id
MATCH (e:Entity {graphsvc_key: $prefix + id})-[s:SYNONYM]-({graphsvc_collection: $collection})
USING INDEX e:Entity(graphsvc_key)
WHERE s.origin IS NOT NULL
WITH DISTINCT s
RETURN collect([right(startNode(s).graphsvc_key, 24), right(endNode(s).graphsvc_key, 24), s.score, s.origin]);

// name: artifacts
MATCH (a:GraphsvcArtifact) USING INDEX a:GraphsvcArtifact(graphsvc_key)
WHERE a.graphsvc_key STARTS WITH $prefix
RETURN a.name, a.data;

// Not run by the store: `search --cypher` fills in the keys and gives it to the user.
// name: draw_paths
UNWIND $paths AS path
UNWIND range(0, size(path) - 1) AS at
MATCH (node:Entity|Passage {graphsvc_key: $prefix + path[at]})
OPTIONAL MATCH (node)-[edge]-(next {graphsvc_key: $prefix + path[at + 1]})
OPTIONAL MATCH (later:Passage {graphsvc_key: $prefix + path[at + 1]}) WHERE node:Passage
OPTIONAL MATCH reference = SHORTEST 1 (node)<-[:HAS_PASSAGE]-()-[:REFERS_TO]-{1,20}()-[:HAS_PASSAGE]->(later)
RETURN DISTINCT node, edge, next, reference;
