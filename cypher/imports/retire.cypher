MATCH (run:KgstoreImport {id: $run})
SET run.state = 'retired'
