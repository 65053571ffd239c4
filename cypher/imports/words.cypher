MATCH (:KgstoreImport {id: $run, state: 'loading'})
UNWIND $rows AS row
MATCH (sense) WHERE id(sense) = row[0]
MATCH (concept) WHERE id(concept) = row[1]
CREATE (sense)-[:HAS_WORD {rank: row[2], uses: row[3], mentions: row[4], compounds: row[5], imported_by: $run}]->(concept)
RETURN count(*) AS written
