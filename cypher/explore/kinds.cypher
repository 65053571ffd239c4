// What is a thing a kind of, up to two levels above it?
// :param {term: 'cat'}
MATCH path = (:Concept {name: $term})-[:IsA*1..2]->(kind:Concept)
RETURN kind.name AS kind, min(length(path)) AS level, count(*) AS paths
ORDER BY level, paths DESC, kind LIMIT 25
