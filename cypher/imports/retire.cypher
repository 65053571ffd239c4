MATCH (run:KgstoreImport)
WHERE run.id IN $runs
SET run.state = 'retired'
