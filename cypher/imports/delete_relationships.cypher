// Neo4j reuses ids, so each is checked again.
UNWIND $ids AS stale
MATCH ()-[r]->() WHERE id(r) = stale AND r.imported_by IN $runs
DELETE r
