// What is a sense a kind of, all the way up? Browser draws the answer as a graph.
// :param {sense: 'dog.n.01'}
MATCH (run:KgstoreImport {kind: 'wordnet', state: 'served'})
MATCH (:Sense {name: $sense, imported_by: run.id})-[links:KIND_OF|INSTANCE_OF|DEFINED_AS*]->(broader:Sense)
WITH broader, last(links) AS link, min(size(links)) AS level
MATCH path = ()-[link]->(broader)
RETURN level, broader.name AS sense, path
ORDER BY level, sense
