MATCH (:KgstoreImport {id: $run, state: 'loading'})
UNWIND $rows AS row
MATCH (start) WHERE id(start) = row[0]
MATCH (end) WHERE id(end) = row[1]
CREATE (start)-[:<relation> {imported_by: $run}]->(end)
RETURN count(*) AS written
