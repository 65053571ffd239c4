MATCH (label:Label)
WHERE label.imported_by IS NOT NULL
RETURN label.imported_by AS run, collect(DISTINCT label.name) AS names
