// One transaction, so that an S replaces another whole or not at all.
{{clear_saved}}
CREATE (saved:KgstoreS)
SET saved = $saved
WITH saved
UNWIND $rows AS given
CREATE (saved)-[:HAS_ROW]->(row:KgstoreRow)
SET row = given
