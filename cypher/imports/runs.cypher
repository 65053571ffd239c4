MATCH (run:KgstoreImport)
RETURN properties(run) AS run
ORDER BY run.number
