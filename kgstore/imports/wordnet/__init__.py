"""WordNet's nouns, from Princeton's files into the graph."""
