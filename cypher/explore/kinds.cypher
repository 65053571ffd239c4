// What is a thing a kind of, up to two levels above it?
// :param {term: 'cat'}
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH path = (:Concept {name: $term})-[:IsA*1..2]->(kind:Concept)
WHERE all(fact IN relationships(path) WHERE NOT coalesce(fact.imported_by, '') IN unfinished)
RETURN kind.name AS kind, min(length(path)) AS level, count(*) AS paths
ORDER BY level, paths DESC, kind LIMIT 25
