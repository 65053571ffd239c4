// The graph comes as compressed rows. Its nodes are plain numbers, so nothing is written to the database.
UNWIND range(0, size($offsets) - 2) AS start
UNWIND range($offsets[start], $offsets[start + 1] - 1) AS edge
WITH gds.graph.project($graph, start, $ends[edge], {relationshipProperties: {weight: $weights[edge]}}) AS graph
RETURN graph.nodeCount AS nodes
