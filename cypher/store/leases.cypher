// A lease is an open transaction. It ends when its client does, however that happens.
SHOW TRANSACTIONS YIELD metaData
WHERE metaData.kgstore IS NOT NULL
RETURN metaData.kgstore AS name
