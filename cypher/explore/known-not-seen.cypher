// Where they disagree the other way: labels joined by a fact that never share an image.
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH (dataset:Dataset)-[:HAS_LABEL]->(one:Label)-[:MEANS]->(:Concept)-[fact]->(:Concept)<-[:MEANS]-(other:Label)
WHERE one <> other AND EXISTS { (dataset)-[:HAS_LABEL]->(other) } AND NOT EXISTS { (one)-[:CO_OCCURS]-(other) }
  AND NOT dataset.imported_by IN unfinished AND NOT coalesce(fact.imported_by, '') IN unfinished
RETURN dataset.name AS dataset, one.name AS one, type(fact) AS relation, other.name AS other,
       coalesce(fact.weight, 1.0) AS weight
ORDER BY weight DESC, one, other LIMIT 25
