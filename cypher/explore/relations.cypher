// Which relations does the graph hold, and from which import? A fact typed in Cypher has none.
MATCH (:Concept)-[fact]->(:Concept)
RETURN type(fact) AS relation, fact.imported_by AS imported_by, count(*) AS facts
ORDER BY facts DESC, relation
