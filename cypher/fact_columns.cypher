// Stands for the placeholder of this name. A weight that is no number comes back as NaN.
WITH start, r, end
WHERE NOT type(r) IN $negative AND ($hidden = [] OR NOT coalesce(r.imported_by, '') IN $hidden)
RETURN collect(id(start)) AS starts, collect(id(end)) AS ends,
       collect(coalesce(toFloatOrNull(coalesce(r.weight, 1.0)), 0.0 / 0.0)) AS weights
