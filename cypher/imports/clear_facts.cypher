MATCH (:Concept)-[r]->()
WHERE r.imported_by IN $runs
CALL (r) { DELETE r } IN TRANSACTIONS OF 50000 ROWS
