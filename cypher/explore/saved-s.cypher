// What goes best with a label in an S that `export-s --save` kept? This is S as of `saved_on`, whatever changed since.
// :param {name: 'home', label: 'cat'}
MATCH (saved:KgstoreS {name: $name})-[:HAS_ROW]->(row:KgstoreRow {label: $label})
MATCH (saved)-[:HAS_ROW]->(other:KgstoreRow)
RETURN other.label AS label, other.concept AS concept, row.values[other.position] AS s, saved.date AS saved_on
ORDER BY s DESC, label LIMIT 25
