RETURN COUNT { (:Concept) } AS concepts, COUNT { (:Label) } AS labels,
       COUNT { () } AS nodes, COUNT { ()-->() } AS relationships
