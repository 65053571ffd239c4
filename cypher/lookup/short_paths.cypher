// Paths of one or two facts. Each end is expanded once, which keeps two hubs quick.
MATCH (a:Concept {name: $a}), (b:Concept {name: $b})
CALL (a, b) {
  MATCH path = (a)--(b)
  RETURN path
  UNION ALL
  MATCH path = (a)--(middle:Concept)--(b)
  USING JOIN ON middle
  RETURN path
}
WITH path WHERE all(r IN relationships(path) WHERE {{is_fact}})
{{strongest_paths}}
