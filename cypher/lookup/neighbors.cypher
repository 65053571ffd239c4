MATCH (concept:Concept {name: $name})-[r]-(other:Concept)
WHERE {{is_fact}}
WITH type(r) AS relation, startNode(r) = concept AS outgoing, other,
     sum({{weight}}) AS weight
ORDER BY weight DESC, COUNT { (other)--() } DESC, id(other)
WITH relation, count(*) AS links, sum(weight) AS strength,
     collect({other: other, outgoing: outgoing, weight: weight})[..$limit] AS best
ORDER BY strength DESC, relation
UNWIND best AS link
RETURN CASE WHEN link.outgoing THEN $name ELSE link.other.name END AS start, relation,
       CASE WHEN link.outgoing THEN link.other.name ELSE $name END AS end, link.weight AS weight, links
