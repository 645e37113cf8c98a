// Entities whose name or alias holds $name, in any case. The other queries need a name spelt as it is here.
MATCH (e:Entity {graphsvc_collection: $collection})<-[m:MENTIONS]-(:Passage)
WITH e, count(*) AS passages, collect(m.written) AS written
WHERE toLower(e.name) CONTAINS toLower($name)
  OR any(own IN written WHERE any(alias IN own WHERE toLower(alias) CONTAINS toLower($name)))
RETURN e.name AS name, e.type AS type, passages
ORDER BY passages DESC, name
LIMIT 25;
