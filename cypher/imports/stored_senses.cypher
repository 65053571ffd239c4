// A run's senses and their links as they are now.
RETURN COLLECT {
  MATCH (sense:Sense {imported_by: $run})
  RETURN [properties(sense), [(sense)-[r:HAS_WORD {imported_by: $run}]->(word) | [word.name, properties(r)]]]
} AS rows, COLLECT {
  MATCH (sense:Sense {imported_by: $run})-[r:!HAS_WORD {imported_by: $run}]->(end)
  RETURN [sense.name, type(r), end.name]
} AS links
