// The facts of one relation that are the user's own. A weight that is no number comes back as NaN.
MATCH (start:Concept)-[r:<relation>]->(end:Concept)
WHERE NOT coalesce(r.imported_by, '') IN $left_out
RETURN toString(start.name) AS start, toString(end.name) AS end,
       coalesce(toFloatOrNull(coalesce(r.weight, 1.0)), 0.0 / 0.0) AS weight
