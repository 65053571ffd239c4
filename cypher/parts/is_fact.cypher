// Whether r, between two concepts, is a fact that walks follow. NaN passes, so that an export can name it.
(NOT type(r) IN $negative
  AND startNode(r) <> endNode(r)
  AND ($hidden = [] OR NOT coalesce(r.imported_by, '') IN $hidden)
  AND NOT {{weight}} <= 0)
