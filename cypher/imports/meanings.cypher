MATCH (label:Label)
WHERE label.imported_by IS NOT NULL
CALL (label) {
  MATCH (label)-[old:MEANS {imported_by: label.imported_by}]->()
  DELETE old
}
WITH label
MATCH (concept:Concept) WHERE id(concept) = $concepts[label.name]
CREATE (label)-[:MEANS {imported_by: label.imported_by}]->(concept)
