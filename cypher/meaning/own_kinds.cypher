// Facts about kinds that are the user's own. ConceptNet's mix senses, and call a bus a car.
MATCH (start:Concept)-[r:<relation>]->(end:Concept)
WHERE NOT coalesce(r.imported_by, '') IN $left_out AND NOT {{weight}} <= 0
RETURN collect([start.name, end.name]) AS rows
