MATCH (label:Label)-[link:MEANS]->()
WHERE link.imported_by = label.imported_by
DELETE link
