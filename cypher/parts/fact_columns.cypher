// A weight that is no number comes back as NaN.
WITH start, r, end WHERE {{is_fact}}
RETURN collect(id(start)) AS starts, collect(id(end)) AS ends,
       collect(coalesce(toFloatOrNull(coalesce(r.weight, 1.0)), 0.0 / 0.0)) AS weights
