// A row has a sense's properties, and for each word the concept's id and the link's properties.
MATCH (:KgstoreImport {id: $run, state: 'loading'})
UNWIND $rows AS row
CREATE (sense:Sense)
SET sense = row[0]
WITH sense, row
UNWIND row[1] AS word
MATCH (concept) WHERE id(concept) = word[0]
CREATE (sense)-[link:HAS_WORD]->(concept)
SET link = word[1]
RETURN collect(DISTINCT id(sense)) AS ids, count(*) AS words
