# The HTTP service beside the Neo4j of compose.yaml, reachable from this machine alone. See docs/service.md.
services:
  kgstore:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: ["--allow-host", "kgstore"]
    ports:
      - "127.0.0.1:${KGSTORE_PORT:-8000}:8000"
    environment:
      KGSTORE_TOKEN: "${KGSTORE_TOKEN:?set KGSTORE_TOKEN to 16 or more letters and digits}"
      KGSTORE_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: "${NEO4J_PASSWORD}"
    volumes:
      - "${KGSTORE_MODELS:-./models}:/models:ro"
    read_only: true
    tmpfs: [/tmp]
    init: true
    depends_on:
      neo4j:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import os, urllib.request as web;
          web.urlopen(web.Request('http://127.0.0.1:8000/health',
          headers={'Authorization': 'Bearer ' + os.environ['KGSTORE_TOKEN']}))
      interval: 10s
      start_period: 1m
