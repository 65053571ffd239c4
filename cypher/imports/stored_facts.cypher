// A run's facts as they are now, for those concepts whose names are given.
UNWIND $names AS name
MATCH (start:Concept {name: name})-[r {imported_by: $run}]->(end:Concept)
RETURN collect(name) AS start, collect(type(r)) AS relation, collect(end.name) AS end,
       collect(toFloatOrNull(r.weight)) AS weight
