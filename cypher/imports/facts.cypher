// The relation is a parameter too, so no name is ever read as Cypher.
UNWIND range(0, size($starts) - 1) AS row
MATCH (start) WHERE id(start) = $starts[row]
MATCH (end) WHERE id(end) = $ends[row]
CREATE (start)-[:$($relations[$kinds[row]]) {weight: $weights[row], imported_by: $run}]->(end)
RETURN count(*) AS written
