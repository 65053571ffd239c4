MATCH (saved:KgstoreS)
RETURN toStringOrNull(saved.name) AS name, toStringOrNull(saved.source) AS source, toStringOrNull(saved.date) AS date,
       COUNT { (saved)-[:HAS_ROW]->() } AS labels
ORDER BY name
