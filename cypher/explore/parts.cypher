// Which parts has a thing, itself or as a kind of something? They are candidates for a `needs` fact.
// :param {sense: 'car.n.01'}
MATCH (run:KgstoreImport {kind: 'wordnet', state: 'served'})
MATCH path = (:Sense {name: $sense, imported_by: run.id})-[:KIND_OF*0..4]->(whole:Sense)
MATCH (part:Sense)-[:PART_OF]->(whole)
RETURN part.name AS part, whole.name AS of, min(length(path)) AS level, part.definition AS definition
ORDER BY level, part LIMIT 50
