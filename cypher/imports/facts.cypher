// The type is no parameter: Neo4j 5.26.0 to 5.26.3, 2025.01 and 2025.02 would keep its first value for good.
// Nothing is written once another import has cleared this run away.
MATCH (:KgstoreImport {id: $run, state: 'loading'})
UNWIND range(0, size($starts) - 1) AS row
MATCH (start) WHERE id(start) = $starts[row]
MATCH (end) WHERE id(end) = $ends[row]
CREATE (start)-[:<relation> {weight: $weights[row], imported_by: $run}]->(end)
RETURN count(*) AS written
