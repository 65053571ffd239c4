// What do two terms have in common? Concepts with few other links come first.
// :param {a: 'cat', b: 'dog'}
WITH COLLECT { MATCH (run:KgstoreImport WHERE run.state <> 'served') RETURN run.id } AS unfinished
MATCH (:Concept {name: $a})-[one]-(shared:Concept)-[other]-(:Concept {name: $b})
WHERE NOT coalesce(one.imported_by, '') IN unfinished AND NOT coalesce(other.imported_by, '') IN unfinished
WITH unfinished, shared, collect(DISTINCT type(one)) AS with_a, collect(DISTINCT type(other)) AS with_b,
     sum(coalesce(one.weight, 1.0) * coalesce(other.weight, 1.0)) AS weight
WITH *, COUNT { (shared)-[link:!HAS_WORD]-() WHERE NOT coalesce(link.imported_by, '') IN unfinished } AS links
RETURN shared.name AS shared, with_a, with_b, round(weight / links, 4) AS strength
ORDER BY strength DESC, shared LIMIT 25
