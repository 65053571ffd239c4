// What do two terms have in common? Concepts with few other links come first.
// :param {a: 'cat', b: 'dog'}
MATCH (:Concept {name: $a})-[one]-(shared:Concept)-[other]-(:Concept {name: $b})
WITH shared, collect(DISTINCT type(one)) AS with_a, collect(DISTINCT type(other)) AS with_b,
     sum(coalesce(one.weight, 1.0) * coalesce(other.weight, 1.0)) AS weight
RETURN shared.name AS shared, with_a, with_b, round(weight / COUNT { (shared)--() }, 4) AS strength
ORDER BY strength DESC, shared LIMIT 25
