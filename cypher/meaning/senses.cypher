// These senses and all above them.
UNWIND $ids AS start
MATCH (first) WHERE id(first) = start
MATCH (first)-[:KIND_OF|INSTANCE_OF|DEFINED_AS*0..]->(sense:Sense {imported_by: $run})
WITH DISTINCT sense
RETURN collect([
  id(sense), sense.name, sense.words, sense.definition, sense.category,
  COUNT { (sense)<-[:KIND_OF]-() }, COUNT { (sense)<-[:PART_OF]-() }, COUNT { (sense)-[:INSTANCE_OF]->() } > 0,
  [(sense)-[:PART_OF]->(whole) | whole.words],
  [(sense)-[:KIND_OF|INSTANCE_OF|DEFINED_AS]->(parent) | id(parent)]
]) AS rows
