// Where is a thing found?
// :param {term: 'cup'}
MATCH (:Concept {name: $term})-[fact:AtLocation|LocatedNear]->(place:Concept)
RETURN place.name AS place, round(sum(coalesce(fact.weight, 1.0)), 2) AS weight
ORDER BY weight DESC, place LIMIT 25
