// What is found in a place, and is it a label of some dataset?
// :param {term: 'kitchen'}
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH (thing:Concept)-[fact:AtLocation]->(:Concept {name: $term})
WHERE NOT coalesce(fact.imported_by, '') IN unfinished
WITH thing, round(sum(coalesce(fact.weight, 1.0)), 2) AS weight
RETURN thing.name AS thing, weight, EXISTS { (:Label)-[:MEANS]->(thing) } AS is_label
ORDER BY weight DESC, thing LIMIT 25
