// As facts.cypher, with those of other nodes too. Reading the file in order is over twice as fast as following concepts.
MATCH (start)-[r]->(end)
WHERE id(r) / 1024 % $parts = $part
{{fact_columns}}
