MATCH (label:Label {imported_by: $run})
MATCH (concept:Concept) WHERE id(concept) = $concepts[label.name]
CREATE (label)-[:MEANS {imported_by: $run}]->(concept)
