// One of several parts, which are read side by side.
MATCH (start:Concept)
WHERE id(start) / 1024 % $parts = $part
MATCH (start)-[r]->(end:Concept)
{{fact_columns}}
