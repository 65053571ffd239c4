// Where a dataset and ConceptNet disagree: labels that appear together more than by chance, with no fact between them.
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH (dataset:Dataset)-[:HAS_LABEL]->(one:Label)-[pair:CO_OCCURS]->(other:Label),
      (one)-[:MEANS]->(a:Concept), (other)-[:MEANS]->(b:Concept)
WHERE NOT dataset.imported_by IN unfinished
  AND NOT EXISTS { (a)-[fact]-(b) WHERE NOT coalesce(fact.imported_by, '') IN unfinished }
WITH dataset, one, other, a, b, pair.count AS pairs,
     log(toFloat(pair.count) * dataset.instances / one.instances / other.instances) AS pmi
WHERE a <> b AND pmi > 0
RETURN dataset.name AS dataset, one.name AS one, other.name AS other, pairs, round(pmi, 3) AS pmi
ORDER BY pmi DESC, one, other LIMIT 25
