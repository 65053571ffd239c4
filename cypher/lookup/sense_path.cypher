// Up from both senses, through what each is a kind or a part of, to the nearest place where they meet.
UNWIND [$a, $b] AS start
MATCH (sense) WHERE id(sense) = start
MATCH path = (sense)-[:KIND_OF|INSTANCE_OF|DEFINED_AS|PART_OF*0..20]->(above:Sense)
WITH start, above, path ORDER BY length(path), [each IN nodes(path) | each.name]
WITH above, head(collect(CASE start WHEN $a THEN path END)) AS one,
     head(collect(CASE start WHEN $b THEN path END)) AS other
WHERE one IS NOT NULL AND other IS NOT NULL
WITH nodes(one) + reverse(nodes(other))[1..] AS route, relationships(one) + reverse(relationships(other)) AS links
RETURN [sense IN route | sense.name] AS names, [r IN links | [startNode(r).name, type(r)]] AS facts
ORDER BY size(names), names LIMIT 1
