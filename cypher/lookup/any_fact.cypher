RETURN EXISTS { (:Concept)-[r]->(:Concept) WHERE {{is_fact}} } AS found
