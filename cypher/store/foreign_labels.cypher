// Only imports make :Label and :Dataset nodes.
UNWIND [CASE WHEN EXISTS { (n:Label WHERE n.imported_by IS NULL) } THEN 'Label' END,
        CASE WHEN EXISTS { (n:Dataset WHERE n.imported_by IS NULL) } THEN 'Dataset' END] AS label
RETURN collect(label) AS in_use
