[word.name, id(sense), coalesce(r.rank, 1), coalesce(r.uses, 0), coalesce(r.mentions, 0), coalesce(r.compounds, 0),
 r.adjective IS NOT NULL]
