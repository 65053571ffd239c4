MATCH (concept:Concept)
RETURN collect(id(concept)) AS ids
