MATCH (:KgstoreImport {id: $run, state: 'loading'})
UNWIND $rows AS row
CREATE (sense:Sense {name: row[0], category: row[1], definition: row[2], words: row[3], imported_by: $run})
RETURN collect(id(sense)) AS ids
