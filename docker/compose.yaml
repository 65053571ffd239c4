# Neo4j with GDS for kgstore, reachable from this machine alone. See docs/server.md.
#
#   export NEO4J_PASSWORD=...        # 8 or more characters, without a slash
#   docker compose -f docker/compose.yaml up --wait
#   kgstore up --uri bolt://127.0.0.1:7687
name: kgstore

services:
  neo4j:
    image: neo4j:5.26-community
    ports:
      - "127.0.0.1:${KGSTORE_BOLT_PORT:-7687}:7687"
      - "127.0.0.1:${KGSTORE_HTTP_PORT:-7474}:7474"
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to 8 or more characters, without a slash}"
      NEO4J_PLUGINS: '["graph-data-science"]'
      NEO4J_dbms_security_procedures_unrestricted: "gds.*"
      NEO4J_server_bolt_advertised__address: "127.0.0.1:${KGSTORE_BOLT_PORT:-7687}"
      NEO4J_server_memory_heap_max__size: "${KGSTORE_HEAP:-2g}"
      NEO4J_server_memory_pagecache_size: 1g
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      # Whatever those say, Browser reports to its makers and loads their scripts and fonts, unless its page may not.
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline';
        connect-src 'self' ws://127.0.0.1:${KGSTORE_BOLT_PORT:-7687} ws://localhost:${KGSTORE_BOLT_PORT:-7687};
        base-uri 'none'; object-src 'none'; frame-ancestors 'none'
      # LOAD CSV reaches neither the container's files nor the network.
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: "0.0.0.0/0,::/0"
    volumes:
      - data:/data
    healthcheck:
      # The image starts without GDS if the plugin's download fails, so ask GDS itself.
      # The password goes through the environment, where `ps` does not show it.
      test:
        - CMD-SHELL
        - NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#neo4j/}" cypher-shell 'RETURN gds.version()'
      interval: 10s
      timeout: 20s
      retries: 6
      start_period: 3m

volumes:
  data:
