// A term with no fact that counts is no concept.
UNWIND $names AS name
MATCH (concept:Concept {name: name})
WHERE EXISTS { (concept)-[r]-(:Concept) WHERE {{is_fact}} }
RETURN name, id(concept) AS id, COUNT { (concept)--() } AS links
