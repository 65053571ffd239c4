MATCH (saved:KgstoreS)
WHERE saved.name IS :: STRING NOT NULL
RETURN saved.name AS name, saved.request AS request, saved.fingerprint AS fingerprint,
       toIntegerList([] + coalesce(saved.places, [])) AS places
ORDER BY size(places), name
