// Which relations does the graph hold, and from which import? A fact typed in Cypher has none.
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH (:Concept)-[fact]->(:Concept)
WHERE NOT coalesce(fact.imported_by, '') IN unfinished
RETURN type(fact) AS relation, fact.imported_by AS imported_by, count(*) AS facts
ORDER BY facts DESC, relation
