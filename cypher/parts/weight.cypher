coalesce(toFloatOrNull(r.weight), 1.0)
