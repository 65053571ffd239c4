MATCH (a:Concept {name: $a}), (b:Concept {name: $b})
MATCH path = allShortestPaths((a)-[*..12]-(b))
WHERE all(r IN relationships(path) WHERE {{is_fact}}) AND all(node IN nodes(path) WHERE node:Concept)
WITH path LIMIT 2000
{{strongest_paths}}
