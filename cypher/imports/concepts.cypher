UNWIND range(0, size($names) - 1) AS position
MERGE (concept:Concept {name: $names[position]})
ON CREATE SET concept.imported_by = $run
RETURN collect(position) AS positions, collect(id(concept)) AS ids
