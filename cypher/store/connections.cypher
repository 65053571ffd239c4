CALL dbms.listConnections() YIELD userAgent
RETURN userAgent AS agent
