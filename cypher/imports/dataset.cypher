CREATE (dataset:Dataset {name: $name, images: $images, instances: $instances, imported_by: $run})
WITH dataset
UNWIND range(0, size($labels) - 1) AS position
CREATE (dataset)-[:HAS_LABEL {imported_by: $run}]->
       (label:Label {name: $labels[position], instances: $counts[position], position: position, imported_by: $run})
WITH label ORDER BY label.position
RETURN collect(id(label)) AS ids
