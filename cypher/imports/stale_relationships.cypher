CALL () {
  MATCH (:Concept)-[r]->() WHERE $of_facts <> [] AND r.imported_by IN $of_facts
  RETURN r
  UNION ALL
  MATCH (node:Label|Dataset|Sense)-[r]->() WHERE node.imported_by IN $of_nodes AND r.imported_by IN $of_nodes
  RETURN r
}
RETURN collect(id(r)) AS ids
