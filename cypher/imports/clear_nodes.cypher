// A node that someone else has linked to stays, under another node label, and so does their link.
MATCH (node:Label|Dataset|Sense)
WHERE node.imported_by IN $runs
WITH node, EXISTS { (node)--() } AS linked
FOREACH (_ IN CASE WHEN linked THEN [1] ELSE [] END | REMOVE node:Label:Dataset:Sense SET node:KgstoreRetired)
FOREACH (_ IN CASE WHEN linked THEN [] ELSE [1] END | DELETE node)
