SHOW TRANSACTIONS YIELD transactionId AS id, metaData
WHERE metaData.kgstore_client = $client
TERMINATE TRANSACTIONS id YIELD message
RETURN message
