MATCH (node:Label|Dataset)-[r]->()
WHERE node.imported_by IN $runs AND r.imported_by IN $runs
CALL (r) { DELETE r } IN TRANSACTIONS OF 50000 ROWS
