// Remove the S of this $name. Setting the store's mark makes any other writer of an S wait until the commit.
// A node that someone else has linked to stays, under another node label, and so does their link.
MATCH (store:Kgstore {name: 'store'})
SET store.name = 'store'
WITH store
CALL (store) {
  MATCH (old:KgstoreS {name: $name})
  OPTIONAL MATCH (old)-[link:HAS_ROW]->(row:KgstoreRow)
  DELETE link
  WITH collect(DISTINCT old) + collect(row) AS nodes
  UNWIND nodes AS node
  WITH node, EXISTS { (node)--() } AS linked
  FOREACH (_ IN CASE WHEN linked THEN [1] ELSE [] END | REMOVE node:KgstoreS:KgstoreRow SET node:KgstoreRetired)
  FOREACH (_ IN CASE WHEN linked THEN [] ELSE [1] END | DELETE node)
  RETURN count(*) AS cleared
}
