// As facts.cypher, with those of other nodes too. Reading the file in order is over twice as fast as following concepts.
// The rows of a saved S are left out here, since they may be gone by the time that the other nodes are listed.
MATCH (start)-[r]->(end)
WHERE id(r) / 1024 % $parts = $part AND (NOT r:HAS_ROW OR start:Concept)
{{fact_columns}}
