// Where is a thing found?
// :param {term: 'cup'}
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH (:Concept {name: $term})-[fact:AtLocation|LocatedNear]->(place:Concept)
WHERE NOT coalesce(fact.imported_by, '') IN unfinished
RETURN place.name AS place, round(sum(coalesce(fact.weight, 1.0)), 2) AS weight
ORDER BY weight DESC, place LIMIT 25
