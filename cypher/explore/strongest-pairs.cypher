// Which labels go together most, among those seen together at least five times?
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH (dataset:Dataset)-[:HAS_LABEL]->(one:Label)-[pair:CO_OCCURS]->(other:Label)
WHERE one <> other AND pair.count >= 5 AND NOT dataset.imported_by IN unfinished
RETURN dataset.name AS dataset, one.name AS one, other.name AS other, pair.count AS pairs,
       round(log(toFloat(pair.count) * dataset.instances / one.instances / other.instances), 3) AS pmi
ORDER BY pmi DESC, one, other LIMIT 25
