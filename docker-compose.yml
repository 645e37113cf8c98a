# See docs/neo4j.md. NEO4J_PASSWORD comes from the environment, or from a .env file beside this one.
services:
  neo4j:
    image: neo4j:5.26.30-community
    user: "7474:7474"
    restart: unless-stopped
    # The image's NEO4J_AUTH cannot hold a slash, and it takes any other NEO4J_* variable for a setting.
    entrypoint:
      - sh
      - -c
      - neo4j-admin dbms set-initial-password -- "$$PASSWORD" && exec tini -g -- /startup/docker-entrypoint.sh neo4j
    environment:
      PASSWORD: ${NEO4J_PASSWORD:?set NEO4J_PASSWORD to at least 8 characters}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; font-src 'self' data:;
        connect-src 'self' ws://127.0.0.1:* ws://localhost:*; base-uri 'none'; object-src 'none'; frame-ancestors 'none'
    ports:
      - 127.0.0.1:${NEO4J_HTTP_PORT:-7474}:7474
      - 127.0.0.1:${NEO4J_BOLT_PORT:-7687}:7687
    volumes:
      - neo4j-data:/data
    healthcheck:
      test: ["CMD-SHELL", 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$$PASSWORD" cypher-shell "RETURN 1"']
      interval: 10s
      timeout: 10s
      retries: 12
      start_period: 30s

  service:
    build: .
    restart: unless-stopped
    command: ["serve", "--host", "0.0.0.0"]
    depends_on: &after-neo4j
      neo4j:
        condition: service_healthy
    environment: &settings
      GRAPHSVC_STORE: bolt://neo4j:7687
      GRAPHSVC_COLLECTION: ${GRAPHSVC_COLLECTION:-default}
      GRAPHSVC_API_KEY: ${GRAPHSVC_API_KEY:-} # the service does not start without a key
      GRAPHSVC_READ_KEY: ${GRAPHSVC_READ_KEY:-}
      GRAPHSVC_LLM_URL: ${GRAPHSVC_LLM_URL:-}
      GRAPHSVC_LLM_MODEL: ${GRAPHSVC_LLM_MODEL:-}
      GRAPHSVC_LLM_API_KEY: ${GRAPHSVC_LLM_API_KEY:-}
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set NEO4J_PASSWORD to at least 8 characters}
    ports:
      - 127.0.0.1:${SERVICE_PORT:-8000}:8000
    volumes:
      - graphsvc-cache:/cache
    stop_grace_period: 35s
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 60s

  # A one-off job: docker compose run --rm index
  index:
    build: .
    profiles: [jobs]
    hostname: graphsvc-index # a folder is known by its host and its path
    command: ["index", "/documents"]
    depends_on: *after-neo4j
    environment: *settings
    volumes:
      - ${DOCUMENTS:-./examples/corpus}:/documents:ro
      - graphsvc-cache:/cache

volumes:
  neo4j-data:
  graphsvc-cache:
