// An imported concept goes with its last relationship, unless someone has added to it.
MATCH (concept:Concept)
WHERE NOT EXISTS { (concept)--() }
  AND concept.imported_by IS NOT NULL AND size(keys(concept)) = 2 AND size(labels(concept)) = 1
CALL (concept) { DELETE concept } IN TRANSACTIONS OF 50000 ROWS
