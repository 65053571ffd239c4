MATCH (label:Label)
WHERE label.imported_by IS NOT NULL
RETURN DISTINCT label.name AS name
