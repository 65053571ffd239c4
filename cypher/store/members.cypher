// The servers of a cluster, in the same order for every client. A server alone answers with $address.
CALL dbms.routing.getRoutingTable({address: $address}, $database) YIELD servers
UNWIND [server IN servers WHERE server.role <> 'ROUTE'] AS server
UNWIND server.addresses AS address
RETURN DISTINCT address ORDER BY address
