// Which labels does the graph know least about? Own facts help these most.
MATCH (dataset:Dataset)-[:HAS_LABEL]->(label:Label)
OPTIONAL MATCH (label)-[:MEANS]->(concept:Concept)
RETURN dataset.name AS dataset, label.name AS label, concept.name AS concept,
       COUNT { (concept)--(:Concept) } AS facts
ORDER BY facts, label LIMIT 25
