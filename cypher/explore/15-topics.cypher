// The main topics, with their subtopics and entities. Run `graphsvc topics --write` first.
MATCH (topic:Topic {graphsvc_collection: $collection, depth: 0})
OPTIONAL MATCH (topic)-[has:HAS_SUBTOPIC|HAS_ENTITY]->(part)
RETURN topic, has, part
LIMIT 300;
