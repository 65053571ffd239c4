UNWIND $words AS name
MATCH (word:Concept {name: name})<-[r:HAS_WORD {imported_by: $run}]-(sense)
RETURN collect([
  word.name, id(sense), r.rank, coalesce(r.uses, 0), coalesce(r.mentions, 0), coalesce(r.compounds, 0),
  coalesce(r.as_adjective, 0)
]) AS rows
