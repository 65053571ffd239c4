// Which labels does the graph know least about? Own facts help these most.
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH (dataset:Dataset)-[:HAS_LABEL]->(label:Label)
WHERE NOT dataset.imported_by IN unfinished
OPTIONAL MATCH (label)-[:MEANS]->(concept:Concept)
RETURN dataset.name AS dataset, label.name AS label, concept.name AS concept,
       COUNT { (concept)-[fact]-(:Concept) WHERE NOT coalesce(fact.imported_by, '') IN unfinished } AS facts
ORDER BY facts, label LIMIT 25
