MATCH (store:Kgstore {name: 'store'})
SET store.runs = store.runs + 1
CREATE (run:KgstoreImport {id: $name + '/' + toString(store.runs), number: store.runs, name: $name, state: 'loading'})
SET run += $details
RETURN properties(run) AS run
