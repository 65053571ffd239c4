// Stands for the placeholder of this name: whether r, between two concepts, counts as knowledge.
(startNode(r) <> endNode(r)
  AND NOT type(r) IN $negative
  AND ($hidden = [] OR NOT coalesce(r.imported_by, '') IN $hidden)
  AND coalesce(toFloatOrNull(r.weight), 1.0) > 0)
