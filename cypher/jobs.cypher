// The service's queue of uploads, which all collections share. A job's payload is on a node of its own, so that a
// heartbeat does not touch it. Times are the server's, in seconds.

// name: lock_queue
MERGE (q:GraphsvcQueue {graphsvc_key: 'queue'})
ON CREATE SET q.format = $format, q.turn = 0
SET q.turn = q.turn + 1
RETURN q.format;

// A transaction may run twice, so a job that is already there counts as added.
// name: add_job
CALL () {
  MATCH (old:GraphsvcJob) WHERE old.status IN ['done', 'failed'] AND old.held_until < timestamp() / 1000.0 - $keep
  DETACH DELETE old
}
MATCH (q:GraphsvcQueue {graphsvc_key: 'queue'})
WHERE COUNT {
  MATCH (j:GraphsvcJob) WHERE j.status IN ['queued', 'running'] AND j.collection = $collection AND j.graphsvc_key <> $id
} < $most
MERGE (j:GraphsvcJob {graphsvc_key: $id})
ON CREATE SET j.collection = $collection, j.number = q.turn, j.status = 'queued', j.created = timestamp() / 1000.0,
  j.attempts = 0, j.detail = '{}', j.held_until = 0
MERGE (j)-[:GRAPHSVC_PAYLOAD]->(p:GraphsvcPayload)
SET p.data = $payload
RETURN true;

// name: job
MATCH (j:GraphsvcJob {graphsvc_key: $id})
RETURN j.graphsvc_key, j.collection, j.status, j.created, j.attempts, j.detail;

// name: latest_jobs
MATCH (j:GraphsvcJob) WHERE j.status IN ['queued', 'running', 'done', 'failed'] AND j.collection = $collection
RETURN j.graphsvc_key, j.collection, j.status, j.created, j.attempts, j.detail ORDER BY j.number DESC LIMIT $limit;

// name: cancel_job
MATCH (j:GraphsvcJob {graphsvc_key: $id})-[:GRAPHSVC_PAYLOAD]->(p) WHERE j.status IN ['queued', 'running']
SET j.status = 'failed', j.detail = $detail, j.held_until = timestamp() / 1000.0
DETACH DELETE p;

// name: next_job
MATCH (j:GraphsvcJob) WHERE j.status IN ['queued', 'running']
WITH j ORDER BY j.number
WITH j.collection AS collection, head(collect(j)) AS j
WHERE j.held_until <= timestamp() / 1000.0
RETURN j.graphsvc_key ORDER BY j.held_until, j.number LIMIT 1;

// name: open_job
MATCH (j:GraphsvcJob) WHERE j.status IN ['queued', 'running'] AND j.collection = $collection
RETURN true LIMIT 1;

// name: take_job
MATCH (j:GraphsvcJob {graphsvc_key: $id})-[:GRAPHSVC_PAYLOAD]->(p)
SET j.status = 'running', j.attempts = j.attempts + 1, j.owner = $owner, j.held_until = timestamp() / 1000.0 + $seconds
RETURN p.data;

// name: update_job
MATCH (j:GraphsvcJob {graphsvc_key: $id}) WHERE j.owner = $owner AND j.status = 'running'
SET j.status = $status, j.detail = $detail, j.held_until = timestamp() / 1000.0 + $seconds,
  j.attempts = j.attempts - CASE $status WHEN 'queued' THEN 1 ELSE 0 END
WITH j
OPTIONAL MATCH (j)-[:GRAPHSVC_PAYLOAD]->(p) WHERE $status IN ['done', 'failed']
DETACH DELETE p
RETURN true;

// name: forget_jobs
MATCH (j:GraphsvcJob) WHERE j.collection = $collection AND (j.status IN ['done', 'failed'] OR NOT $only_ended)
OPTIONAL MATCH (j)-[:GRAPHSVC_PAYLOAD]->(p)
DETACH DELETE j, p;
