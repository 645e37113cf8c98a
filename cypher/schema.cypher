// Constraints and indexes. All are on properties that only graphsvc sets, so they do not affect other data in the
// database, even under the same labels. A key is a hash of the collection's name followed by the thing's id, so one
// index serves both a look-up and a walk through a collection.

// name: graphsvc_collection
CREATE CONSTRAINT graphsvc_collection IF NOT EXISTS FOR (n:GraphsvcCollection) REQUIRE n.graphsvc_key IS UNIQUE;

// name: graphsvc_change
CREATE CONSTRAINT graphsvc_change IF NOT EXISTS FOR (n:GraphsvcChange) REQUIRE n.graphsvc_key IS UNIQUE;

// name: graphsvc_artifact
CREATE CONSTRAINT graphsvc_artifact IF NOT EXISTS FOR (n:GraphsvcArtifact) REQUIRE n.graphsvc_key IS UNIQUE;

// name: graphsvc_document
CREATE CONSTRAINT graphsvc_document IF NOT EXISTS FOR (n:Document) REQUIRE n.graphsvc_key IS UNIQUE;

// name: graphsvc_origin
CREATE INDEX graphsvc_origin IF NOT EXISTS FOR (n:Document) ON (n.graphsvc_origin);

// name: graphsvc_overlaid
CREATE INDEX graphsvc_overlaid IF NOT EXISTS FOR (n:Document) ON (n.graphsvc_overlaid);

// name: graphsvc_passage
CREATE CONSTRAINT graphsvc_passage IF NOT EXISTS FOR (n:Passage) REQUIRE n.graphsvc_key IS UNIQUE;

// name: graphsvc_entity
CREATE CONSTRAINT graphsvc_entity IF NOT EXISTS FOR (n:Entity) REQUIRE n.graphsvc_key IS UNIQUE;

// A passage's or an entity's vector and bookkeeping sit on an unconnected node with the same key, out of Browser's way.
// name: graphsvc_vector
CREATE CONSTRAINT graphsvc_vector IF NOT EXISTS FOR (n:GraphsvcVector) REQUIRE n.graphsvc_key IS UNIQUE;

// name: graphsvc_content
CREATE INDEX graphsvc_content IF NOT EXISTS FOR (n:GraphsvcVector) ON (n.content);

// name: graphsvc_pending
CREATE INDEX graphsvc_pending IF NOT EXISTS FOR (n:GraphsvcVector) ON (n.pending);

// name: graphsvc_fact
CREATE INDEX graphsvc_fact IF NOT EXISTS FOR ()-[r:RELATES]-() ON (r.graphsvc_passage);

// Unconnected nodes by which references and stated aliases are looked up. `owner` is the key of their document.
// name: graphsvc_lookup
CREATE INDEX graphsvc_lookup IF NOT EXISTS FOR (n:GraphsvcKey) ON (n.key);

// name: graphsvc_lookup_owner
CREATE INDEX graphsvc_lookup_owner IF NOT EXISTS FOR (n:GraphsvcKey) ON (n.owner);

// name: graphsvc_reference
CREATE INDEX graphsvc_reference IF NOT EXISTS FOR ()-[r:REFERS_TO]-() ON (r.graphsvc_owner);

// name: graphsvc_topic
CREATE CONSTRAINT graphsvc_topic IF NOT EXISTS FOR (n:Topic) REQUIRE n.graphsvc_key IS UNIQUE;

// name: graphsvc_queue
CREATE CONSTRAINT graphsvc_queue IF NOT EXISTS FOR (n:GraphsvcQueue) REQUIRE n.graphsvc_key IS UNIQUE;

// name: graphsvc_job
CREATE CONSTRAINT graphsvc_job IF NOT EXISTS FOR (n:GraphsvcJob) REQUIRE n.graphsvc_key IS UNIQUE;

// name: graphsvc_job_status
CREATE INDEX graphsvc_job_status IF NOT EXISTS FOR (n:GraphsvcJob) ON (n.status);

// These two are for users' own queries, and cover every node with the label.
// name: graphsvc_passage_text
CREATE FULLTEXT INDEX graphsvc_passage_text IF NOT EXISTS FOR (n:Passage) ON EACH [n.text];

// name: graphsvc_entity_names
CREATE FULLTEXT INDEX graphsvc_entity_names IF NOT EXISTS FOR (n:Entity) ON EACH [n.name];
