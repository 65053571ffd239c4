MATCH (run:KgstoreImport {id: $run})
SET run.licence = $licence
