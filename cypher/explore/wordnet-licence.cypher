// Under which terms may WordNet be used and passed on?
MATCH (run:KgstoreImport {kind: 'wordnet', state: 'served'})
RETURN run.licence AS licence
