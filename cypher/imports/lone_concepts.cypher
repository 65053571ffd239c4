MATCH (concept:Concept)
WHERE NOT EXISTS { (concept)--() }
RETURN collect(id(concept)) AS ids
