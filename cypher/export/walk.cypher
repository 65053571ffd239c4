// Any tolerance above 0 loses the small scores, which are the ones that S is made of.
UNWIND range(0, size($sources) - 1) AS walk
CALL (walk) {
  CALL gds.pageRank.stream($graph, {
    sourceNodes: [$sources[walk]], relationshipWeightProperty: 'weight', dampingFactor: $damping,
    maxIterations: $terms, tolerance: 0.0, concurrency: 1, logProgress: false
  }) YIELD nodeId, score
  WHERE nodeId < $watched
  WITH nodeId, score LIMIT $watched
  RETURN collect(nodeId) AS nodes, collect(score) AS scores
}
RETURN walk, nodes, scores
