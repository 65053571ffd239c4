// An imported concept goes with its last relationship, unless someone has added to it.
UNWIND $ids AS lone
MATCH (concept:Concept) WHERE id(concept) = lone AND NOT EXISTS { (concept)--() }
  AND concept.imported_by IS NOT NULL AND size(keys(concept)) = 2 AND size(labels(concept)) = 1
DELETE concept
