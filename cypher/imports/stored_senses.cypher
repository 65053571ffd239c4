// A run's senses and their links as they are now.
RETURN COLLECT {
  MATCH (sense:Sense {imported_by: $run})
  RETURN [sense.name, sense.category, sense.definition, sense.words]
} AS rows, COLLECT {
  MATCH (sense:Sense {imported_by: $run})-[r {imported_by: $run}]->(end)
  RETURN [sense.name, type(r), end.name]
         + CASE type(r) WHEN 'HAS_WORD' THEN [r.rank, r.uses, r.mentions, r.compounds] ELSE [] END
} AS links
