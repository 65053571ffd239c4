// The words of these senses and of all their kinds, but for names of single things such as the Mayflower.
UNWIND $ids AS start
MATCH (first) WHERE id(first) = start
MATCH (first)<-[:KIND_OF|DEFINED_AS*0..]-(sense:Sense {imported_by: $run})
WITH DISTINCT sense
MATCH (sense)-[r:HAS_WORD]->(word)
RETURN collect([word.name, coalesce(r.uses, 0), coalesce(r.mentions, 0)]) AS rows
