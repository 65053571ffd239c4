RETURN COUNT { (:Concept) } AS concepts, COUNT { (:Label) } AS labels, COUNT { (:Concept)-->() } AS facts,
       COUNT { () } AS nodes, COUNT { ()-->() } AS relationships
