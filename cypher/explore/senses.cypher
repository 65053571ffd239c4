// Which senses has a word in WordNet? `uses` is how often it had each in the texts that Princeton tagged.
// :param {term: 'bat'}
MATCH (run:KgstoreImport {kind: 'wordnet', state: 'served'})
MATCH (sense:Sense {imported_by: run.id})-[word:HAS_WORD]->(:Concept {name: $term})
RETURN sense.name AS sense, coalesce(word.uses, 0) AS uses, sense.words AS words, sense.definition AS definition
ORDER BY coalesce(word.rank, 1), sense
