MATCH (run:KgstoreImport {state: 'retired'})
WHERE run.id IN $runs
DELETE run
