UNWIND $words AS name
MATCH (word:Concept {name: name})<-[r:HAS_WORD {imported_by: $run}]-(sense)
RETURN collect({{usage}}) AS rows
