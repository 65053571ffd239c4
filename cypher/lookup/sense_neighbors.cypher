// A sense's links in each relation and direction: what lies above it first, and the best known senses first.
MATCH (sense)-[r {imported_by: $run}]-(other:Sense) WHERE id(sense) = $id
WITH sense, type(r) AS relation, startNode(r) = sense AS outgoing, other
ORDER BY COUNT { (other)--() } DESC, other.name
WITH sense, relation, outgoing, count(*) AS links, collect(other)[..$limit] AS best
ORDER BY outgoing DESC, relation <> 'KIND_OF', relation
UNWIND best AS other
RETURN CASE WHEN outgoing THEN sense.name ELSE other.name END AS start, relation,
       CASE WHEN outgoing THEN other.name ELSE sense.name END AS end, null AS weight, links,
       other.definition AS definition
