// What does a label appear with, and how much more often than by chance? `pmi` is the frequency S, unclipped.
// :param {label: 'cat'}
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH (dataset:Dataset)-[:HAS_LABEL]->(one:Label {name: $label})-[pair:CO_OCCURS]-(other:Label)
WHERE NOT dataset.imported_by IN unfinished
RETURN dataset.name AS dataset, other.name AS label, pair.count AS pairs,
       round(log(toFloat(pair.count) * dataset.instances / one.instances / other.instances), 3) AS pmi
ORDER BY pmi DESC, label LIMIT 25
