"""The one door to Cypher, and what the stored graph looks like: its schema, imports and relations."""
