// What is a term linked to most strongly? Browser draws the answer as a graph.
// :param {term: 'cup'}
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH path = (:Concept {name: $term})-[fact]-(:Concept)
WHERE NOT coalesce(fact.imported_by, '') IN unfinished
RETURN path, coalesce(fact.weight, 1.0) AS weight
ORDER BY weight DESC LIMIT 25
