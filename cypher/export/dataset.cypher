MATCH (dataset:Dataset {imported_by: $run})-[:HAS_LABEL]->(label:Label {imported_by: $run})
WITH dataset, label ORDER BY label.position
WITH dataset, collect(label.name) AS labels, collect(coalesce(label.instances, 0)) AS instances,
     collect(label.position) AS positions
OPTIONAL MATCH (start:Label {imported_by: $run})-[r:CO_OCCURS]->(end:Label {imported_by: $run})
WHERE r.count IS NOT NULL
RETURN dataset.images AS images, dataset.instances AS total, labels, instances, positions,
       collect(start.position) AS starts, collect(end.position) AS ends, collect(r.count) AS counts
