// The steps between formats. Each does one portion and returns its last key, to be given back as $after; null ends it.

// name: migrate_to_2
MATCH (d:Document) USING INDEX d:Document(graphsvc_key)
WHERE d.graphsvc_key > $prefix + $after AND d.graphsvc_key < $prefix + '~'
WITH d ORDER BY d.graphsvc_key LIMIT 5000
SET d.graphsvc_origin = $prefix + CASE d.file WHEN '' THEN '' ELSE $unplaced + d.source END
RETURN right(max(d.graphsvc_key), 24);

// A document without an overlay lacks the property. The format is raised so that no earlier reader overlooks one.
// name: migrate_to_3
RETURN null;

// name: migrate_to_4
MATCH (d:Document) USING INDEX d:Document(graphsvc_key)
WHERE d.graphsvc_key > $prefix + $after AND d.graphsvc_key < $prefix + '~'
WITH d ORDER BY d.graphsvc_key LIMIT 5000
SET d.graphsvc_overlaid = CASE WHEN d.overlay IS NOT NULL THEN $prefix END
RETURN right(max(d.graphsvc_key), 24);
