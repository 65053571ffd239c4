UNWIND $prefixes AS prefix
RETURN prefix, COLLECT {
  MATCH (concept:Concept) WHERE concept.name STARTS WITH prefix
  RETURN concept.name LIMIT 1000
} AS names
