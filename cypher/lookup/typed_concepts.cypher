// Those made in Cypher, whose names no import has normalised.
MATCH (concept:Concept)
WHERE concept.imported_by IS NULL
RETURN concept.name AS name
