UNWIND $words AS word
MATCH (:Concept {name: word})<-[r:HAS_WORD {imported_by: $run}]-(sense)
RETURN collect([word, id(sense), r.rank, r.uses, r.mentions, r.compounds]) AS rows
