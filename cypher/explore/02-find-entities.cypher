// Entities whose name holds $name, in any case. The other queries need a name spelt as it is here.
MATCH (e:Entity {graphsvc_collection: $collection})
WHERE toLower(e.name) CONTAINS toLower($name)
RETURN e.name AS name, COUNT { (e)<-[:MENTIONS]-(:Passage) } AS passages
ORDER BY passages DESC, name
LIMIT 25;
