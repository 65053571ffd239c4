MATCH (node)
WHERE NOT node:Concept
RETURN collect(id(node)) AS ids
