CALL db.relationshipTypes() YIELD relationshipType
RETURN relationshipType AS relation ORDER BY relation
