// The entities with most other names. Part two that are wrongly joined with `graphsvc curate split`.
MATCH (e:Entity {graphsvc_collection: $collection})<-[m:MENTIONS]-(:Passage)
UNWIND m.written AS alias
WITH DISTINCT e, alias WHERE alias <> e.name
WITH e, alias ORDER BY alias
RETURN e.name AS name, e.type AS type, collect(alias) AS aliases
ORDER BY size(aliases) DESC, name
LIMIT 50;
