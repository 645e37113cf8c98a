// A collection's own node, its lease and its change log. Every statement is given $collection, the collection's name,
// and $prefix, its hash. Setting and removing `lock` takes the node's write lock until the transaction ends.

// name: online_indexes
SHOW INDEXES YIELD name, state WHERE state = 'ONLINE' RETURN name;

// name: await_index
CALL db.awaitIndex($name, 300);

// name: create
MERGE (c:GraphsvcCollection {graphsvc_key: $prefix})
ON CREATE SET c.name = $collection, c.format = $format, c.commits = 0;

// name: collections
MATCH (c:GraphsvcCollection) WHERE c.graphsvc_key STARTS WITH '' RETURN c.name;

// name: drop
MATCH (c:GraphsvcCollection {graphsvc_key: $prefix}) DETACH DELETE c;

// name: state
MATCH (c:GraphsvcCollection {graphsvc_key: $prefix})
RETURN c {.*, identity: elementId(c), now: timestamp() / 1000.0};

// name: locked_state
MATCH (c:GraphsvcCollection {graphsvc_key: $prefix})
SET c.lock = true
REMOVE c.lock
RETURN c {.*, identity: elementId(c), now: timestamp() / 1000.0};

// name: update
MATCH (c:GraphsvcCollection {graphsvc_key: $prefix})
SET c += $properties;

// name: extend_lease
MATCH (c:GraphsvcCollection {graphsvc_key: $prefix})
SET c.lease_owner = $owner, c.lease_expires = timestamp() / 1000.0 + $seconds;

// The log is a ring: commit n overwrites the slot of commit n - $length.
// name: log_change
MERGE (change:GraphsvcChange {graphsvc_key: $prefix + toString($number % $length)})
SET change.number = $number, change.revision = $revision, change.documents = $documents, change.entities = $entities,
  change.removed = $removed;

// name: changes_since
MATCH (known:GraphsvcChange)
WHERE known.graphsvc_key STARTS WITH $prefix AND known.revision = $revision
MATCH (change:GraphsvcChange)
WHERE change.graphsvc_key STARTS WITH $prefix AND change.number >= known.number AND change.number > $commits - $length
RETURN change.revision, change.documents, change.entities, coalesce(change.removed, '[]')
ORDER BY change.number;

// name: trim_log
MATCH (c:GraphsvcCollection {graphsvc_key: $prefix})
MATCH (change:GraphsvcChange) WHERE change.graphsvc_key STARTS WITH $prefix
SET change.documents = '[]', change.entities = '[]', change.removed = '[]'
WITH c, change WHERE change.number <> c.commits
DETACH DELETE change;

// Each collection has its vectors in a property of its own, so that an index never mixes two collections or encoders.
// A property's name cannot be a parameter: connection.py writes the hash in for {prefix}.
// name: create_vector_index
CREATE VECTOR INDEX $name IF NOT EXISTS FOR (n:Passage) ON n.embedding_{prefix};

// name: drop_vector_index
DROP INDEX $name IF EXISTS;
