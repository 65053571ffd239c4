MATCH (label:Label)
WHERE label.imported_by IS NOT NULL
MATCH (concept:Concept) WHERE id(concept) = $concepts[label.name]
CREATE (label)-[:MEANS {imported_by: label.imported_by}]->(concept)
