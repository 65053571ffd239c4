// The concepts that each word is most strongly linked to, and whether any of its facts is the user's own.
UNWIND $names AS name
CALL (name) {
  MATCH (:Concept {name: name})-[r]-(other:Concept)
  WHERE {{is_fact}}
  WITH toString(other.name) AS other, sum({{weight}}) AS weight,
       count(CASE WHEN r.imported_by = $dump THEN null ELSE r END) AS own
  ORDER BY weight DESC, other
  RETURN collect([other, weight])[..$limit] AS others, sum(own) > 0 AS has_own
}
RETURN name, others, has_own
