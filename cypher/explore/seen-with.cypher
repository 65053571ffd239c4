// What does a label appear with, and how much more often than by chance? `pmi` is the frequency S, unclipped.
// :param {label: 'cat'}
MATCH (dataset:Dataset)-[:HAS_LABEL]->(one:Label {name: $label})-[pair:CO_OCCURS]-(other:Label)
RETURN dataset.name AS dataset, other.name AS label, pair.count AS pairs,
       round(log(toFloat(pair.count) * dataset.instances / one.instances / other.instances), 3) AS pmi
ORDER BY pmi DESC, label LIMIT 25
