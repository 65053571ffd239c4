// The one transaction in which a new run takes the place of the old.
MATCH (new:KgstoreImport {id: $run, state: 'loading'})
OPTIONAL MATCH (old:KgstoreImport {name: new.name, state: 'served'})
SET old.state = 'retired', new.state = 'served'
RETURN new.id
