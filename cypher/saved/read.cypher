MATCH (saved:KgstoreS {name: $name})
RETURN properties(saved) AS saved, COLLECT {
  MATCH (saved)-[:HAS_ROW]->(row:KgstoreRow)
  RETURN [row.label, row.values] ORDER BY row.position
} AS rows
