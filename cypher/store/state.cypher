// Whether kgstore has claimed this database, and whether its node labels are in use.
OPTIONAL MATCH (store:Kgstore {name: 'store'})
RETURN store.format AS format,
       EXISTS { (:KgstoreImport) } AS has_imports,
       [label IN [CASE WHEN EXISTS { (:Concept) } THEN 'Concept' END,
                  CASE WHEN EXISTS { (:Label) } THEN 'Label' END,
                  CASE WHEN EXISTS { (:Dataset) } THEN 'Dataset' END] WHERE label IS NOT NULL] AS in_use
