MERGE (store:Kgstore {name: 'store'})
ON CREATE SET store.format = $format, store.runs = 0
