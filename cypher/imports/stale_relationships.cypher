CALL () {
  MATCH (:Concept)-[r]->() WHERE $of_facts <> [] AND r.imported_by IN $of_facts
  RETURN r
  UNION ALL
  MATCH (node:Label|Dataset)-[r]->() WHERE node.imported_by IN $of_datasets AND r.imported_by IN $of_datasets
  RETURN r
}
RETURN collect(id(r)) AS ids
