// Which kinds has a sense? Those with the most kinds of their own come first.
// :param {sense: 'dog.n.01'}
MATCH (run:KgstoreImport {kind: 'wordnet', state: 'served'})
MATCH (:Sense {name: $sense, imported_by: run.id})<-[:KIND_OF|DEFINED_AS]-(kind:Sense)
WITH DISTINCT kind
RETURN kind.name AS sense, COUNT { MATCH (kind)<-[:KIND_OF|DEFINED_AS*]-(below) RETURN DISTINCT below } AS kinds,
       kind.definition AS definition
ORDER BY kinds DESC, sense LIMIT 25
