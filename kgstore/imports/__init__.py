"""Getting ConceptNet, datasets and own facts into the graph, each whole or not at all."""
