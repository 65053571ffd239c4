MATCH (concept:Concept) WHERE id(concept) = $id
RETURN concept.name AS name
