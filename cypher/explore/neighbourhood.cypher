// What is a term linked to most strongly? Browser draws the answer as a graph.
// :param {term: 'cup'}
MATCH path = (:Concept {name: $term})-[fact]-(:Concept)
RETURN path, coalesce(fact.weight, 1.0) AS weight
ORDER BY weight DESC LIMIT 25
