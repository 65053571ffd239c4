UNWIND range(0, size($starts) - 1) AS row
MATCH (start) WHERE id(start) = $starts[row]
MATCH (end) WHERE id(end) = $ends[row]
CREATE (start)-[:CO_OCCURS {count: $counts[row], imported_by: $run}]->(end)
